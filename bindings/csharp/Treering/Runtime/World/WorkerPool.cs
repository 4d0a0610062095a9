using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Threads for the calls of entity systems. Any number of threads gives the same bits.</summary>
    public sealed unsafe class WorkerPool : NativeObject
    {
        private readonly tr_jobs* pool;

        /// <param name="threads">Counts the thread that steps the world too.</param>
        public WorkerPool(int threads)
        {
            tr_error error;
            pool = (tr_jobs*)TreeringException.Made(tr_thread_pool_create(Narrow.Count(threads), null, &error), &error);
        }

        /// <summary>Keeps the threads for as long as the user.</summary>
        internal tr_jobs* LendTo(NativeObject user)
        {
            user.DependOn(this);
            return pool;
        }

        private protected override void Free() => tr_thread_pool_destroy(pool);
    }
}
