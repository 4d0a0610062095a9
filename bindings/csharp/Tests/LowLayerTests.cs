using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Treering;
using Treering.Native;
using static Tests.Expect;

namespace Tests
{
    internal static unsafe class LowLayerTests
    {
        private const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance;

        private static readonly Assembly Library = typeof(World).Assembly;

        // Each line is what the C compiler says: a struct, a field's path or "." for the whole, an offset and a size.
        public static void EverySizeAndOffsetIsTheSameAsInC()
        {
            string[][] lines = System.IO.File.ReadAllLines(Path.Combine(Runner.Build, "csharp_layout.txt"))
                .Select(line => line.Split(' ')).ToArray();
            That(lines.Length > 700, "the list is short");
            foreach (string[] line in lines)
            {
                Type type = Library.GetType($"Treering.{line[0]}") ??
                    Library.GetType($"Treering.Native.{line[0]}", true);
                long offset = 0;
                foreach (string name in line[1].Split('.', StringSplitOptions.RemoveEmptyEntries))
                {
                    offset += (long)Marshal.OffsetOf(type, name);
                    type = type.GetField(name, Any).FieldType;
                }
                int size = type.IsPointer
                    ? IntPtr.Size
                    : Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
                Equal($"{line[2]} {line[3]}", $"{offset} {size}", $"as the offset and size of {line[0]} {line[1]}");
            }
        }

        public static void TheLibraryHasEveryFunction()
        {
            MethodInfo[] functions = typeof(Api).GetMethods().Where(method => method.IsStatic).ToArray();
            That(functions.Length > 200, "the list is short");
            Array.ForEach(functions, Marshal.Prelink);
        }

        public static void ThePackageHasTheVersionOfTheLibrary()
        {
            Version version = Library.GetName().Version;
            Equal(Api.tr_library_version(), (uint)(version.Major * 10000 + version.Minor * 100 + version.Build));
        }

        public static void TheEngineCallsOnlyStaticMethodsThatAreMarkedForIl2cpp()
        {
            foreach (Type type in Library.GetTypes().Where(type => !type.ContainsGenericParameters))
            {
                RuntimeHelpers.RunClassConstructor(type.TypeHandle);
            }
            var callbacks = (List<Delegate>)Library.GetType("Treering.Native.FunctionPointer", true)
                .GetField("Delegates", BindingFlags.NonPublic | BindingFlags.Static).GetValue(null);
            That(callbacks.Count > 25, "the list is short");
            foreach (Delegate callback in callbacks)
            {
                CustomAttributeData? mark = callback.Method.CustomAttributes
                    .SingleOrDefault(attribute => attribute.AttributeType.Name == "MonoPInvokeCallbackAttribute");
                That(callback.Method.IsStatic && !callback.Method.DeclaringType.IsGenericType, callback.Method.Name);
                Equal(callback.GetType(), mark?.ConstructorArguments[0].Value, callback.Method.Name);
            }
        }

        // The name of whatever an assembly uses is in its file.
        public static void NothingGeneratesCode()
        {
            string file = System.Text.Encoding.ASCII.GetString(System.IO.File.ReadAllBytes(Library.Location));
            Contains("GetFunctionPointerForDelegate", file);
            foreach (string name in new[] { "Reflection.Emit", "Linq.Expressions", "MakeGeneric", "CallSite" })
            {
                That(!file.Contains(name), $"the library uses {name}");
            }
        }
    }
}
