using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// Derives a struct's field table by reflection. Marshal.OffsetOf describes a marshalled copy, in which a bool has
    /// four bytes. So an offset is found by setting that one field in a zeroed value, and seeing which byte changed.
    /// </summary>
    internal sealed unsafe class FieldTable
    {
        public const byte Mark = 1;
        private const long Marks = 0x0101010101010101;

        private static readonly Dictionary<Type, (Kind Kind, int Size)> Leaves = new()
        {
            [typeof(bool)] = (Kind.Bool, 1),
            [typeof(sbyte)] = (Kind.I8, 1),
            [typeof(byte)] = (Kind.U8, 1),
            [typeof(short)] = (Kind.I16, 2),
            [typeof(ushort)] = (Kind.U16, 2),
            [typeof(char)] = (Kind.U16, 2),
            [typeof(int)] = (Kind.I32, 4),
            [typeof(uint)] = (Kind.U32, 4),
            [typeof(long)] = (Kind.I64, 8),
            [typeof(ulong)] = (Kind.U64, 8),
            [typeof(float)] = (Kind.F32, 4),
            [typeof(double)] = (Kind.F64, 8),
            [typeof(Fix)] = (Kind.Fix, 8),
            [typeof(Id)] = (Kind.Id, 8),
            [typeof(Rng)] = (Kind.Rng, 8),
            [typeof(Vec2)] = (Kind.Vec2, 16),
            [typeof(Vec3)] = (Kind.Vec3, 24),
            [typeof(Text32)] = (Kind.Text, Text32.Capacity),
        };

        // A table is derived once, and serves every world of the process, so this is never disposed.
        private readonly NativeMemory memory = new();
        private readonly Type root;
        private readonly Func<object, int> firstByteSet;

        private FieldTable(Type root, Func<object, int> firstByteSet) =>
            (this.root, this.firstByteSet) = (root, firstByteSet);

        /// <summary>Returns the fields in the order of their declaration, which reflection does not promise.</summary>
        public static FieldInfo[] FieldsOf(Type type) =>
            type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
                .OrderBy(field => field.MetadataToken).ToArray();

        /// <summary>The field behind an automatic property is named "&lt;Property&gt;k__BackingField".</summary>
        public static string NameOf(FieldInfo field) =>
            field.GetCustomAttribute<NameAttribute>()?.Name ?? field.Name.TrimStart('<').Split('>')[0];

        /// <summary>A generic struct's own name is the same for all its arguments, so their names follow.</summary>
        public static string NameOf(Type type) =>
            (type.GetCustomAttribute<NameAttribute>()?.Name ?? type.Name.Split('`')[0]) +
            string.Concat(type.GenericTypeArguments.Select(NameOf));

        public static void RefuseReferences(Type type) => RefuseReferences(type, NameOf(type));

        public static tr_field[] Derive(Type type, int size, Func<object, int> firstByteSet)
        {
            int count = FieldsOf(type).Length;
            if (count > Api.TR_MAX_FIELDS)
            {
                throw new TreeringException(
                    Status.Limit, $"{NameOf(type)} has {count} fields; the limit is {Api.TR_MAX_FIELDS}");
            }
            if (type.IsPrimitive || type.IsEnum || InlineLength(type) > 0)
            {
                throw new TreeringException(Status.Layout, $"{type.Name} must be a field of a struct of your own");
            }
            return new FieldTable(type, firstByteSet).Describe(type, Array.Empty<FieldInfo>(), 0, size, out _);
        }

        private static void RefuseReferences(Type type, string path)
        {
            foreach (FieldInfo field in type.IsPrimitive ? Array.Empty<FieldInfo>() : FieldsOf(type))
            {
                if (field.FieldType.IsValueType)
                {
                    RefuseReferences(field.FieldType, $"{path}.{NameOf(field)}");
                }
                else if (!field.FieldType.IsPointer)
                {
                    throw new TreeringException(
                        Status.Layout,
                        $"field {path}.{NameOf(field)} is a reference ({field.FieldType.Name}), which the engine " +
                        "cannot copy or roll back; use an Id, a Text32, a fixed buffer, or child nodes");
                }
            }
        }

        /// <summary>Activator would run a struct's own constructor, which can give fields initial values.</summary>
        private static object Zeroed(Type type) => RuntimeHelpers.GetUninitializedObject(type);

        /// <summary>Returns a value in which each number has Mark in all its bytes.</summary>
        private static object Marked(Type type)
        {
            if (type.IsEnum)
            {
                return Enum.ToObject(type, Marked(Enum.GetUnderlyingType(type)));
            }
            if (type.IsPrimitive)
            {
                return Type.GetTypeCode(type) switch
                {
                    TypeCode.Single => BitConverter.Int32BitsToSingle(0x01010101),
                    TypeCode.Double => BitConverter.Int64BitsToDouble(Marks),
                    _ => Convert.ChangeType(Marks >> (64 - 8 * Leaves[type].Size), type),
                };
            }
            object value = Zeroed(type);
            Array.ForEach(FieldsOf(type), field => field.SetValue(value, Marked(field.FieldType)));
            return value;
        }

        /// <summary>An inline array of C# 12 has one field, which stands for all its elements. Others give 0.</summary>
        private static int InlineLength(Type type) => type.CustomAttributes
            .Where(attribute => attribute.AttributeType.Name == "InlineArrayAttribute")
            .Sum(attribute => (int)attribute.ConstructorArguments[0].Value);

        private static int EndOf(tr_field field) => (int)(field.offset + field.size * Math.Max(field.count, 1));

        private int OffsetOf(FieldInfo[] path)
        {
            object value = Marked(path[^1].FieldType);
            for (int i = path.Length - 1; i >= 0; i--)
            {
                object outer = Zeroed(i > 0 ? path[i - 1].FieldType : root);
                path[i].SetValue(outer, value);
                value = outer;
            }
            return firstByteSet(value);
        }

        private TreeringException Refusal(IEnumerable<FieldInfo> path, string problem) =>
            new(Status.Layout, $"field {NameOf(root)}.{string.Join(".", path.Select(NameOf))} {problem}");

        private void RequirePortable(FieldInfo[] path)
        {
            Type type = path[^1].FieldType;
            if (type.IsPointer || type == typeof(IntPtr) || type == typeof(UIntPtr))
            {
                throw Refusal(path, "is an address, which differs between machines");
            }
            if (type.IsEnum || Leaves.ContainsKey(type))
            {
                return;
            }
            if ($"{type.Namespace}.".StartsWith("System.", StringComparison.Ordinal) &&
                !typeof(ITuple).IsAssignableFrom(type))
            {
                throw Refusal(path, $"is a {type.Name}, whose fields are up to each runtime");
            }
            if (FieldsOf(type).Length == 0)
            {
                throw Refusal(path, "is a struct without fields");
            }
            Array.ForEach(FieldsOf(type), field => RequirePortable(path.Append(field).ToArray()));
        }

        /// <summary>Describes the fields of a struct that begins at `start`, and has room up to `limit`.</summary>
        private tr_field[] Describe(Type type, FieldInfo[] outer, int start, int limit, out int align)
        {
            FieldInfo[][] paths = FieldsOf(type).Select(field => outer.Append(field).ToArray()).ToArray();
            Array.ForEach(paths, RequirePortable);
            int[] offsets = paths.Select(OffsetOf).ToArray();
            var table = new tr_field[paths.Length];
            align = 1;
            for (int i = 0; i < paths.Length; i++)
            {
                int offset = offsets[i];
                int next = offsets.Where(other => other > offset).Append(limit).Min();
                table[i] = DescribeField(paths[i], offset, next, out int fieldAlign);
                table[i].name = memory.Text(NameOf(paths[i][^1]));
                table[i].offset = (uint)(offset - start);
                align = Math.Max(align, fieldAlign);
            }
            return table;
        }

        private tr_field DescribeField(FieldInfo[] path, int offset, int limit, out int align)
        {
            FixedBufferAttribute? buffer = path[^1].GetCustomAttribute<FixedBufferAttribute>();
            Type type = buffer?.ElementType ?? path[^1].FieldType;
            if (path[^1].IsDefined(typeof(TextAttribute)))
            {
                align = 1;
                return buffer?.ElementType == typeof(byte)
                    ? new tr_field { kind = Kind.Text, size = (uint)buffer.Length }
                    : throw Refusal(path, "has [Text], but is not a fixed buffer of bytes");
            }
            if (Leaves.TryGetValue(type.IsEnum ? Enum.GetUnderlyingType(type) : type, out (Kind Kind, int Size) leaf))
            {
                align = leaf.Kind == Kind.Text ? 1 : Math.Min(leaf.Size, 8);
                Kind kind = type.IsEnum && leaf.Size < 8 ? Kind.Enum : leaf.Kind;
                return new tr_field { kind = kind, size = (uint)leaf.Size, count = (uint)(buffer?.Length ?? 0) };
            }
            tr_field[] inner = Describe(type, path, offset, limit, out align);
            if (InlineLength(type) > 0 || type.IsDefined(typeof(ArrayOfFieldsAttribute)))
            {
                if (FieldsOf(type).Select(field => field.FieldType).Distinct().Count() > 1 || inner[0].count > 0)
                {
                    throw Refusal(path, "is an array, but its elements are not single values of one type");
                }
                inner[0].count = (uint)Math.Max(inner.Length, InlineLength(type));
                return inner[0];
            }
            int padded = (inner.Max(EndOf) + align - 1) / align * align;
            return new tr_field
            {
                kind = Kind.Struct,
                size = (uint)Math.Min(padded, limit - offset),
                fields = memory.Copy<tr_field>(inner),
                field_count = (uint)inner.Length,
            };
        }
    }
}
