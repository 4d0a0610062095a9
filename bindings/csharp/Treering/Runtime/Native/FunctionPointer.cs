using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Treering.Native
{
    /// <summary>Marks a method that the engine calls. IL2CPP knows this attribute by its name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) => Signature = signature;

        public Type Signature { get; }
    }

    internal static class FunctionPointer
    {
        /// <summary>A pointer is valid only while its delegate lives.</summary>
        internal static readonly List<Delegate> Delegates = new();

        /// <summary>Returns the address of a static method, which is valid for the rest of the process.</summary>
        public static IntPtr To<T>(T method) where T : Delegate
        {
            lock (Delegates)
            {
                Delegates.Add(method);
            }
            return Marshal.GetFunctionPointerForDelegate(method);
        }
    }
}
