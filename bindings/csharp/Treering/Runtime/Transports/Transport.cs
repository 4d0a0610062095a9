using Treering.Native;

namespace Treering
{
    /// <summary>How a match sends and receives. It serves one match or enquiry at a time.</summary>
    public abstract class Transport : NativeObject
    {
        private protected Transport(CallState? calls = null) : base(calls)
        {
        }

        private protected tr_transport Table { get; set; }

        /// <summary>Returns the transport's functions, which then stay valid for as long as the user does.</summary>
        internal tr_transport LendTo(NativeObject user)
        {
            user.DependOn(this);
            return Table;
        }
    }
}
