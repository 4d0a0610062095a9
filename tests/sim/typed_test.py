"""typed_test.py LIBRARY COMPILER...: right uses of typed.h work, and wrong ones are errors under default flags."""
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = Path(__file__).with_name("typed_uses.c")
STRICT = "-Wall -Wextra -pedantic-errors -Wconversion -Wshadow -Werror".split()
# Each compiles with the first word in place of the braces, and must not with the second.
USES = [
    ("const {} *p = TR_READ_AS(world, node, Position); (void)p", "Position", "Velocity"),
    ("{} *p; p = TR_WRITE_AS(world, node, Position); (void)p", "Position", "Velocity"),
    ("Position *p = {}(world, node, Position); (void)p", "TR_WRITE_AS", "TR_READ_AS"),
    ("(void)TR_READ_AS(world, node, {})", "Mass", "tr_id"),
    ("tr_spawn(world, node, TR_WITH({}, moved))", "Position", "Velocity"),
    ("tr_add_child(world, node, TR_WITH(Position, ({} *)moved))", "const Position", "const void"),
    ("const {} *p = TR_SPAN_READ(s, Velocity); (void)p", "Velocity", "Position"),
    ("(void)TR_SPAN_READ(masses, {})", "Mass", "Position"),
    ("(void)TR_SPAN_WRITE(s, {})", "Position", "Velocity"),
    ("TR_QUERY(t, world, (Mass, TR_READ), (Position, {})); (void)TR_SPAN_READ(t, Position)", "TR_READ", "TR_WITHOUT"),
]


def check(compiler, language, library, program):
    # An installed header is a system header, in which compilers hold back warnings.
    for flag in "-I", "-isystem":
        command = [compiler, *language, SOURCE, *(f"{flag}{folder}" for folder in ROOT.glob("*/include"))]
        right = "".join("{" + use.format(word) + ";}" for use, word, _ in USES)
        subprocess.run([*command, *STRICT, "-fsyntax-only", f"-DUSE={right}"], check=True)
        for use, _, word in USES:
            result = subprocess.run([*command, "-fsyntax-only", f"-DUSE={use.format(word)}"], capture_output=True)
            assert result.returncode == 1, f"{compiler} {language} {flag} compiles: {use.format(word)}"
    subprocess.run([*command, "-xnone", library, f"-Wl,-rpath,{Path(library).parent}", "-o", program], check=True)
    printed = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    assert printed == "13 1 2 13 20 7\n", printed


with tempfile.TemporaryDirectory() as scratch:
    for each in filter(None, sys.argv[2:]):
        for standard in ["-xc", "-std=c17"], ["-xc++", "-std=c++17"]:
            check(each, standard, sys.argv[1], f"{scratch}/uses")
            print(each, *standard, "passes")
