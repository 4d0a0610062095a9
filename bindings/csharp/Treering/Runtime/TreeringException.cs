using System;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// A failure in the engine, with the engine's message. If the game's own code threw, that exception is the
    /// <see cref="Exception.InnerException"/>.
    /// </summary>
    public class TreeringException : Exception
    {
        internal TreeringException(Status status, string message, Exception? cause = null) : base(message, cause) =>
            Status = status;

        public Status Status { get; }

        internal static unsafe TreeringException From(tr_error* error) => new(error->status, Utf8.Read(error->message));

        internal static unsafe void* Made(void* created, tr_error* error) =>
            created != null ? created : throw From(error);

        internal static unsafe void Check(Status status, tr_error* error)
        {
            if (status != Status.Ok)
            {
                throw From(error);
            }
        }
    }
}
