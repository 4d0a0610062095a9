#!/usr/bin/env python3
"""Generates the low layer of the C# binding from clang's syntax tree of the public headers.

    generate.py            rewrites Treering/Runtime/Generated, Treering/package.json and Unity's .meta files
    generate.py --check    exits with 1 if those files are stale
    generate.py --layout   prints a C program that lists every size and offset, for the tests to compare with C#'s
"""
import argparse
import json
import re
import subprocess
import sys
import textwrap
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Node = dict[str, Any]

HERE = Path(__file__).resolve().parent
PACKAGE = HERE / "Treering"
PACKAGE_NAME = "org.treering.engine"
OUTPUT = PACKAGE / "Runtime/Generated"
LAYERS = ("sim", "snapshot", "net")
CLANG = ["clang", "-std=c17", "-x", "c", *(f"-I{HERE.parents[1]}/{layer}/include" for layer in LAYERS)]
INCLUDE = "#include <treering/treering.h>\n"

SCALARS = {
    "void": "void", "bool": "byte", "_Bool": "byte", "char": "byte", "float": "float", "double": "double",
    "int8_t": "sbyte", "uint8_t": "byte", "int16_t": "short", "uint16_t": "ushort", "int32_t": "int",
    "uint32_t": "uint", "int64_t": "long", "uint64_t": "ulong", "size_t": "nuint",
}
FIXED_BUFFER_ELEMENTS = set(SCALARS.values()) - {"nuint"}

# Structs without pointers, which the high layer uses as they are. They get C# names, as all enums do.
PLAIN = {
    "tr_id": "Id", "tr_type": "TypeHandle", "tr_system": "SystemHandle", "tr_space": "Space", "tr_shape": "Shape",
    "tr_vec2": "Vec2", "tr_vec3": "Vec3", "tr_rng": "Rng", "tr_blend": "Blend", "tr_collider": "Collider",
    "tr_tile": "Tile", "tr_filter": "Filter", "tr_contact": "Contact", "tr_mover": "Mover", "tr_touch": "Touch",
    "tr_move_desc": "MoveOptions", "tr_conditions": "Conditions", "tr_match_event": "MatchEvent",
    "tr_match_result": "MatchResult", "tr_match_stats": "MatchStats", "tr_link_stats": "LinkStats",
    "tr_view_summary": "ViewSummary", "tr_drawn_time": "DrawnTime", "tr_call_stats": "CallStats",
    "tr_connection": "Connection", "tr_check_report": "CheckReport", "tr_parting": "Parting",
}
# A game's library exports these, and treering does not.
NOT_EXPORTED = {"tr_game_entry", "tr_game_entry_with"}
KEYWORDS = set("""abstract as base byte catch checked class decimal delegate event explicit finally fixed foreach
    implicit in interface internal is lock namespace new null object operator out override params private protected
    public readonly ref sbyte sealed stackalloc string this throw try typeof uint ulong unchecked unsafe ushort using
    virtual""".split())


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def identifier(name: str) -> str:
    return f"@{name}" if name in KEYWORDS else name


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("inner", []):
        yield from descendants(child)


def summary(node: Node, indent: str) -> list[str]:
    """The declaration's comment in the header, as a documentation comment."""
    parts = [part.get("text", "") for comment in children(node, "FullComment") for part in descendants(comment)]
    text = " ".join(escape(" ".join(parts)).split())
    lines = textwrap.wrap(f"<summary>{text}</summary>", 116 - len(indent), break_long_words=False) if text else []
    return [f"{indent}/// {line}" for line in lines]


def is_exported(function: Node) -> bool:
    """A function that is declared twice counts once."""
    hidden = function["name"] in NOT_EXPORTED or function.get("storageClass") == "static"
    return not hidden and "previousDecl" not in function


def clang(*arguments: str, source: str = INCLUDE) -> str:
    return subprocess.run([*CLANG, *arguments, "-"], input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


@dataclass
class Binding:
    """Collects the C# declarations, and the C expressions that measure the same structs."""
    names: dict[str, str] = field(default_factory=lambda: {**SCALARS, **PLAIN})
    arrays: set[tuple[str, int]] = field(default_factory=set)
    values: list[str] = field(default_factory=list)
    structs: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)

    def type_of(self, c_type: str, in_struct: bool = False) -> str:
        """A tr_fix argument is a `long`, since not every target passes a struct as it passes its one member."""
        base = re.sub(r"\b(const|struct|enum|restrict)\b|[* ]", "", c_type)
        stars = c_type.count("*")
        if "(" in c_type or base.endswith("_fn"):
            return "IntPtr"
        if base == "tr_fix" and in_struct:
            return "Fix" + "*" * stars
        if base not in self.names and not stars:
            sys.exit(f"generate.py: there is no C# type for '{c_type}'")
        return self.names.get(base, "void") + "*" * stars

    def add_delegate(self, name: str, c_type: str, node: Node) -> None:
        result, parameters = c_type.replace("(*)", "").removesuffix(")").split("(", 1)
        types = [self.type_of(parameter) for parameter in parameters.split(", ") if parameter != "void"]
        listed = ", ".join(f"{type_} arg{index}" for index, type_ in enumerate(types))
        self.structs += [*summary(node, "    "), "    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]",
                         f"    public unsafe delegate {self.type_of(result)} {name}({listed});", ""]

    def add_function(self, node: Node) -> None:
        result = self.type_of(node["type"]["qualType"].split("(")[0])
        listed = ", ".join(self.type_of(each["type"]["qualType"]) + " " + identifier(each.get("name", f"arg{i}"))
                           for i, each in enumerate(children(node, "ParmVarDecl")))
        self.functions += [*summary(node, "        "),
                           "        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]",
                           f"        public static extern {result} {node['name']}({listed});", ""]

    def add_enum(self, node: Node) -> None:
        members = children(node, "EnumConstantDecl")
        values: list[int] = []
        for member in members:
            given = [int(part["value"]) for part in descendants(member) if part.get("kind") == "ConstantExpr"]
            values.append(given[0] if given else values[-1] + 1 if values else 0)
        if "name" not in node:
            for member, value in zip(members, values):
                self.functions += [*summary(member, "        "),
                                   f"        public const int {member['name']} = {value};", ""]
            return
        words = [re.sub("^TR_(ERR_)?", "", member["name"]).split("_") for member in members]
        while all(len(name) > 1 and name[0] == words[0][0] for name in words):
            words = [name[1:] for name in words]
        self.names[node["name"]] = name = pascal(node["name"].removeprefix("tr_"))
        self.values += [*summary(node, "    "), f"    public enum {name}", "    {"]
        for member, rest, value in zip(members, words, values):
            self.values += [*summary(member, "        "), f"        {pascal('_'.join(rest))} = {value},"]
        self.values += ["    }", ""]

    def native_field(self, name: str, c_type: str) -> list[str]:
        array = re.fullmatch(r"(.*)\[(\d+)\]", c_type)
        if not array:
            return [f"public {self.type_of(c_type, True)} {identifier(name)};"]
        element, length = self.type_of(array[1], True), int(array[2])
        if element in FIXED_BUFFER_ELEMENTS:
            return [f"public fixed {element} {identifier(name)}[{length}];"]
        element = "IntPtr" if "*" in element else element
        self.arrays.add((element, length))
        return [f"public {element}_array{length} {identifier(name)};"]

    def plain_field(self, name: str, c_type: str) -> list[str]:
        """A `bool` is a property over a byte, since the runtime would marshal a struct that has a `bool` field."""
        hidden = self.native_field(name, c_type)[0].replace("public", "private")
        if name == "reserved":
            return [hidden]
        if c_type in ("bool", "_Bool"):
            accessors = f"readonly get => {name} != 0; set => {name} = value ? (byte)1 : (byte)0;"
            return [f"public bool {pascal(name)} {{ {accessors} }}", hidden]
        if c_type.startswith("char["):
            getter = f"fixed (byte* text = {name}) {{ return Utf8.Read(text); }}"
            return [f"public readonly string {pascal(name)} {{ get {{ {getter} }} }}", hidden]
        return self.native_field(pascal(name), c_type)

    def add_struct(self, node: Node, name: str, root: str, c_prefix: str = "", path: str = "") -> None:
        """A struct or union without a name becomes a struct of its own, and is measured as a part of `root`."""
        is_union, plain = node["tagUsed"] == "union", root in PLAIN
        body: list[str] = []
        nested: Node = {}
        for member in node["inner"]:
            if member["kind"] == "RecordDecl" and "name" not in member:
                nested = member
            if member["kind"] != "FieldDecl":
                continue
            c_type = member["type"]["qualType"]
            member_name = member.get("name") or children(nested, "FieldDecl")[0]["name"] + "_union"
            if "(unnamed" in c_type or "(anonymous" in c_type:
                inner_prefix = f"{c_prefix}{member_name}." if "name" in member else c_prefix
                self.add_struct(nested, f"{name}_{member_name}", root, inner_prefix, f"{path}{member_name}.")
                lines = [f"public {name}_{member_name} {member_name};"]
            else:
                if "(*)" in c_type:
                    self.add_delegate(f"{name}_{member_name}_fn", c_type, member)
                lines = (self.plain_field if plain else self.native_field)(member_name, c_type)
                stored = pascal(member_name) if plain and lines[-1].startswith("public") else member_name
                self.measures.append(f'FIELD("{self.names[root]} {path}{stored}", {root}, {c_prefix}{member_name});')
            body += summary(member, "        ") + ["        [FieldOffset(0)]"] * is_union
            body += [f"        {line}" for line in lines]
        (self.values if plain else self.structs).extend([
            *summary(node, "    "), f"    [StructLayout(LayoutKind.{'Explicit' if is_union else 'Sequential'})]",
            f"    public unsafe partial struct {name}", "    {", *body, "    }", ""])

    def add(self, node: Node) -> None:
        kind, name = node["kind"], node.get("name", "")
        if kind == "EnumDecl" and children(node, "EnumConstantDecl")[0]["name"].startswith("TR_"):
            self.add_enum(node)
        elif not name.startswith("tr_"):
            return
        elif kind == "FunctionDecl" and is_exported(node):
            self.add_function(node)
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            self.add_struct(node, self.names.setdefault(name, name), name)
            self.measures.append(f'STRUCT("{self.names[name]}", {name});')
        elif kind == "TypedefDecl" and "(" in node["type"]["qualType"]:
            self.add_delegate(name, node["type"]["qualType"], node)
        elif kind == "TypedefDecl" and node["type"]["qualType"] in self.names:
            self.names[name] = self.names[node["type"]["qualType"]]

    def add_opaque_structs(self, nodes: list[Node]) -> None:
        records = [node for node in nodes if node["kind"] == "RecordDecl" and node.get("name", "").startswith("tr_")]
        for name in sorted({record["name"] for record in records} - set(self.names)):
            self.names[name] = name
            if not any(record["name"] == name and record.get("completeDefinition") for record in records):
                self.structs += [f"    public struct {name} {{ }}", ""]

    def add_macros(self) -> None:
        """Takes the macros that are plain numbers or texts."""
        limits = {"INT64_MAX": "long.MaxValue", "INT64_MIN": "long.MinValue", "UINT32_MAX": "uint.MaxValue"}
        for name, text in sorted(re.findall(r"^#define (TR_\w+) (.+)$", clang("-E", "-dM"), re.M)):
            if text in limits:
                type_, text = limits[text].split(".")[0], limits[text]
            elif re.fullmatch(r"INT64_C\(\w+\)", text):
                type_, text = "long", text[len("INT64_C("):-1]
            elif re.fullmatch(r'\d+|"[^"]*"', text):
                type_ = "int" if text.isdigit() else "string"
            else:
                continue
            self.functions += [f"        public const {type_} {name} = {text};", ""]

    def add_arrays(self) -> None:
        """C# 9 has fixed buffers only of numbers, so any other array is a struct with a field for each element."""
        for element, length in sorted(self.arrays):
            listed = f"public {element} " + ", ".join(f"e{index}" for index in range(length)) + ";"
            self.structs += ["    [StructLayout(LayoutKind.Sequential)]", f"    public struct {element}_array{length}",
                             "    {", *(f"        {line}" for line in textwrap.wrap(listed, 112)), "    }", ""]


def read_headers() -> Binding:
    nodes: list[Node] = json.loads(clang("-fsyntax-only", "-fparse-all-comments", "-Xclang", "-ast-dump=json"))["inner"]
    binding = Binding()
    binding.add_macros()
    binding.add_opaque_structs(nodes)
    for node in nodes:
        binding.add(node)
    binding.add_arrays()
    return binding


def source_file(namespace: str, lines: list[str]) -> str:
    head = ["// <auto-generated>From the public headers, by bindings/csharp/generate.py.</auto-generated>",
            "#pragma warning disable CS0169, CS0649, CS1591",
            "using System;", "using System.Runtime.InteropServices;", "using Treering.Native;", ""]
    return "\n".join([*head, f"namespace {namespace}", "{", *lines]).rstrip() + "\n}\n"


def unity_manifest() -> str:
    """The NuGet package takes its version from this too."""
    parts = dict(re.findall(r"^#define TR_VERSION_(\w+) (\d+)$", clang("-E", "-dM"), re.M))
    return json.dumps({"name": PACKAGE_NAME, "version": "{MAJOR}.{MINOR}.{PATCH}".format(**parts),
                       "displayName": "treering", "description": "Deterministic rollback engine for games",
                       "unity": "2021.3"}, indent=2) + "\n"


def unity_metas() -> dict[Path, str]:
    """Unity ignores what has no .meta file in a package from git. A GUID derives from its path, so it is stable."""
    metas = {}
    for path in PACKAGE.rglob("*"):
        name = path.relative_to(PACKAGE)
        if path.suffix != ".meta" and not any(part.startswith(".") for part in name.parts):
            guid = uuid.uuid5(uuid.NAMESPACE_URL, f"{PACKAGE_NAME}/{name.as_posix()}").hex
            folder = "folderAsset: yes\n" if path.is_dir() else ""
            metas[path.with_name(f"{path.name}.meta")] = f"fileFormatVersion: 2\nguid: {guid}\n{folder}"
    return metas


def layout_program(binding: Binding) -> str:
    return "\n".join([
        INCLUDE + "#include <stdio.h>",
        '#define STRUCT(name, T) printf("%s . 0 %zu\\n", name, sizeof(T))',
        '#define FIELD(name, T, member) printf("%s %zu %zu\\n", name, offsetof(T, member), sizeof ((T *)0)->member)',
        "int main(void) {", *binding.measures, "}"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--layout", action="store_true")
    arguments = parser.parse_args()
    binding = read_headers()
    if arguments.layout:
        print(layout_program(binding))
        return 0
    api = ["    public static unsafe partial class Api", "    {", *binding.functions[:-1], "    }"]
    files = {OUTPUT / "Values.cs": source_file("Treering", binding.values),
             OUTPUT / "Structs.cs": source_file("Treering.Native", binding.structs),
             OUTPUT / "Api.cs": source_file("Treering.Native", api),
             PACKAGE / "package.json": unity_manifest(), **unity_metas()}
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    stale += [path for path in PACKAGE.rglob("*.meta") if path not in files]
    for path in stale:
        if arguments.check:
            print(f"{path} is stale: run {Path(__file__).resolve()}", file=sys.stderr)
        elif path in files:
            path.write_text(files[path], "utf-8")
        else:
            path.unlink()
    return int(arguments.check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
