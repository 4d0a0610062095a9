using System;
using System.IO;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// Says where a snapshot or replay is stored. A path or a stream converts to this. A stream is used from its
    /// position on, and is never closed.
    /// </summary>
    public sealed unsafe class Storage
    {
        private readonly string? path;
        private readonly Stream? stream;

        public Storage(string path) => this.path = path ?? throw new ArgumentNullException(nameof(path));

        public Storage(Stream stream) => this.stream = stream ?? throw new ArgumentNullException(nameof(stream));

        /// <summary>Writes a file that a build without zstd can read.</summary>
        public bool Uncompressed { get; set; }

        /// <summary>The most bytes that one state may expand to when it is read. 0 is the engine's default.</summary>
        public ulong MaxSize { get; set; }

        public static implicit operator Storage(string path) => new(path);

        public static implicit operator Storage(Stream stream) => new(stream);

        internal tr_file ForWriting(NativeObject owner)
        {
            tr_file file = Describe(owner);
            if (stream != null)
            {
                file.write = stream.CanWrite
                    ? StreamAccess.Write
                    : throw new ArgumentException("the stream cannot write");
                file.user = owner.Memory.Handle(new StreamAccess(stream, 0, owner));
            }
            return file;
        }

        internal tr_file ForReading(NativeObject owner)
        {
            tr_file file = Describe(owner);
            if (stream != null)
            {
                file.read = stream.CanRead && stream.CanSeek
                    ? StreamAccess.Read
                    : throw new ArgumentException("the stream must read and seek; copy it to a MemoryStream first");
                file.size = (ulong)Math.Max(0, stream.Length - stream.Position);
                file.user = owner.Memory.Handle(new StreamAccess(stream, stream.Position, owner));
            }
            return file;
        }

        private tr_file Describe(NativeObject owner) => new()
        {
            path = owner.Memory.OptionalText(path),
            uncompressed = Narrow.Flag(Uncompressed),
            max_size = MaxSize,
        };

        /// <summary>
        /// A stream's exception fails the engine's call, and becomes the inner exception of that failure.
        /// </summary>
        private sealed class StreamAccess
        {
            public static readonly IntPtr Write = FunctionPointer.To<tr_file_write_fn>(OnWrite);
            public static readonly IntPtr Read = FunctionPointer.To<tr_file_read_fn>(OnRead);

            private readonly Stream stream;
            private readonly long start;
            private readonly NativeObject owner;

            public StreamAccess(Stream stream, long start, NativeObject owner) =>
                (this.stream, this.start, this.owner) = (stream, start, owner);

            [MonoPInvokeCallback(typeof(tr_file_write_fn))]
            private static byte OnWrite(void* user, void* bytes, nuint size) =>
                NativeMemory.Target<StreamAccess>(user).Transfer(null, (byte*)bytes, size);

            [MonoPInvokeCallback(typeof(tr_file_read_fn))]
            private static byte OnRead(void* user, ulong offset, void* bytes, nuint size) =>
                NativeMemory.Target<StreamAccess>(user).Transfer(offset, (byte*)bytes, size);

            private byte Transfer(ulong? readFrom, byte* bytes, nuint size)
            {
                owner.Calls.Depth++;
                try
                {
                    var block = new Span<byte>(bytes, checked((int)size));
                    if (readFrom is { } offset)
                    {
                        ReadAll(start + (long)offset, block);
                    }
                    else
                    {
                        stream.Write(block);
                        stream.Flush();
                    }
                    return 1;
                }
                catch (Exception exception)
                {
                    owner.Calls.StreamFailure = exception;
                    return 0;
                }
                finally
                {
                    owner.Calls.Depth--;
                }
            }

            private void ReadAll(long position, Span<byte> rest)
            {
                stream.Position = position;
                while (!rest.IsEmpty)
                {
                    int count = stream.Read(rest);
                    rest = count > 0 ? rest[count..] : throw new EndOfStreamException();
                }
            }
        }
    }
}
