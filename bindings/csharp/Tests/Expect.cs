using System;
using System.Collections.Generic;
using Treering;

namespace Tests
{
    internal static class Expect
    {
        public static void That(bool condition, string what = "the condition is false")
        {
            if (!condition)
            {
                throw new InvalidOperationException(what);
            }
        }

        public static void Equal<T>(T expected, T actual, string where = "") =>
            That(EqualityComparer<T>.Default.Equals(expected, actual), $"expected {expected}, got {actual} {where}");

        public static void Contains(string part, string text) => That(text.Contains(part), $"'{text}' lacks '{part}'");

        public static T Throws<T>(Action action, string message = "") where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                Contains(message, exception.Message);
                return exception;
            }
            throw new InvalidOperationException($"there was no {typeof(T).Name}");
        }

        public static TreeringException Fails(Status status, Action action, string message = "")
        {
            TreeringException failure = Throws<TreeringException>(action, message);
            Equal(status, failure.Status, failure.Message);
            return failure;
        }
    }
}
