using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Text;

namespace Treering.Native
{
    /// <summary>
    /// Tracks the native calls that are running on one object and its worlds, and carries the exceptions of their
    /// callbacks back to the caller, since an exception must not unwind native frames.
    /// </summary>
    internal sealed unsafe class CallState
    {
        // Each task of an entity system can fail once.
        private const int MaxCauses = 4 * Api.TR_MAX_THREADS;
        private const int MessageSize = 256;
        private const int ComparedLength = 32;

        private readonly List<(string Text, Exception Exception)> causes = new();
        private ExceptionDispatchInfo? deferred;

        /// <summary>How many native calls and callbacks are on the stack.</summary>
        public int Depth;

        /// <summary>Why a stream could not be read or written. A recording reports that long after the call.</summary>
        public Exception? StreamFailure { get; set; }

        /// <summary>Fails the step or edit that is running. Worker threads call this too.</summary>
        public void Fail(tr_world* world, Exception exception)
        {
            string text = Describe(exception);
            lock (causes)
            {
                if (causes.Count < MaxCauses)
                {
                    causes.Add((text, exception));
                }
            }
            byte* message = stackalloc byte[MessageSize];
            Encoding.UTF8.GetEncoder().Convert(
                text, new Span<byte>(message, MessageSize - 1), true, out _, out int length, out _);
            message[length] = 0;
            Api.tr_fail(world, message);
        }

        /// <summary>Keeps the first exception of callbacks that have no step to fail, to be thrown later.</summary>
        public void Defer(Exception exception) => deferred ??= ExceptionDispatchInfo.Capture(exception);

        public void ThrowDeferred()
        {
            if (deferred != null)
            {
                ExceptionDispatchInfo thrown = deferred;
                deferred = null;
                thrown.Throw();
            }
        }

        /// <summary>Begins a call that cannot be made from one of the object's own callbacks.</summary>
        public void Enter(string call)
        {
            RequireIdle(call);
            causes.Clear();
            Depth++;
        }

        /// <summary>Ends what <see cref="Enter"/> began.</summary>
        public void Leave()
        {
            Depth--;
            ThrowDeferred();
        }

        public void RequireIdle(string call)
        {
            if (Depth > 0)
            {
                throw new TreeringException(Status.Busy, $"{call} cannot be called from a system or another callback");
            }
        }

        public TreeringException Failure(tr_error* error) => Failure(error->status, Utf8.Read(error->message));

        public TreeringException Failure(Status status, string message) =>
            new(status, message, status == Status.Io ? StreamFailure : TakeCause(message));

        /// <summary>
        /// Finds the exception that the engine's message caused, or that it quotes whole or cut short.
        /// </summary>
        public Exception? TakeCause(string message)
        {
            lock (causes)
            {
                Exception? cause =
                    causes.Find(c => message.EndsWith(c.Text, StringComparison.Ordinal)).Exception ??
                    causes.Find(c => message.Contains(c.Text[..Math.Min(c.Text.Length, ComparedLength)])).Exception;
                if (Depth == 0)
                {
                    causes.Clear();
                }
                return cause;
            }
        }

        private static string Describe(Exception exception)
        {
            try
            {
                string message = exception.Message.Replace('\0', ' ');
                return exception is TreeringException ? message : $"{exception.GetType().Name}: {message}";
            }
            catch (Exception)
            {
                // Message is virtual, so it is the game's code too.
                return exception.GetType().Name;
            }
        }
    }
}
