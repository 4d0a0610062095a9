using Treering.Native;

namespace Treering
{
    /// <summary>How a match sends and receives. It serves one match, enquiry or other transport at a time.</summary>
    public abstract class Transport : NativeObject
    {
        private NativeObject? user;

        private protected Transport()
        {
        }

        private protected tr_transport Table { get; set; }

        /// <summary>The calls of the outermost user, such as a match, in which the transport's functions run.</summary>
        private protected CallState UserCalls =>
            user is not { IsFreed: false } ? Calls : user is Transport outer ? outer.UserCalls : user.Calls;

        /// <summary>Returns the transport's functions, which then stay valid for as long as the user does.</summary>
        internal tr_transport LendTo(NativeObject borrower)
        {
            RequireAlive();
            if (user is { IsFreed: false })
            {
                throw new TreeringException(
                    Status.Busy, $"the transport is in use; dispose of its {user.GetType().Name} first");
            }
            borrower.DependOn(this);
            user = borrower;
            return Table;
        }
    }
}
