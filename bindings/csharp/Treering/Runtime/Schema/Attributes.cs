using System;

namespace Treering
{
    /// <summary>Gives a struct or a field the name that files and other machines know it by.</summary>
    [AttributeUsage(AttributeTargets.Struct | AttributeTargets.Field)]
    public sealed class NameAttribute : Attribute
    {
        public NameAttribute(string name) => Name = name;

        public string Name { get; }
    }

    /// <summary>Marks a fixed buffer of bytes as text, so that the bytes after the first NUL do not count.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TextAttribute : Attribute
    {
    }

    /// <summary>
    /// Marks a struct whose fields all have one type as an array of that type, as C would declare it. A fixed buffer
    /// can hold only numbers.
    /// </summary>
    [AttributeUsage(AttributeTargets.Struct)]
    public sealed class ArrayOfFieldsAttribute : Attribute
    {
    }
}
