using System;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Tests
{
    /// <summary>
    /// Runs every public method of every class whose name ends in "Tests", or those whose names contain the second
    /// argument. The first argument is the folder of the C build.
    /// </summary>
    internal static class Runner
    {
        public static string Build { get; private set; } = "";

        /// <summary>An empty folder of the running test's own.</summary>
        public static string Folder { get; private set; } = "";

        private static int Main(string[] arguments)
        {
            Build = Path.GetFullPath(arguments[0]);
            MethodInfo[] tests = typeof(Runner).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Where(test => NameOf(test).Contains(arguments.ElementAtOrDefault(1) ?? ""))
                .OrderBy(NameOf).ToArray();
            int failed = tests.Count(test => !Passes(test));
            Console.WriteLine($"{tests.Length - failed} of {tests.Length} tests passed");
            return failed == 0 && tests.Length > 0 ? 0 : 1;
        }

        private static string NameOf(MethodInfo test) => $"{test.DeclaringType.Name}.{test.Name}";

        private static bool Passes(MethodInfo test)
        {
            Folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), Path.GetRandomFileName())).FullName;
            try
            {
                test.Invoke(null, null);
                return true;
            }
            catch (TargetInvocationException failure)
            {
                Console.WriteLine($"FAILED {NameOf(test)}: {failure.InnerException}");
                return false;
            }
            finally
            {
                Directory.Delete(Folder, true);
            }
        }
    }
}
