"""Plants includes and calls in a small source tree, and checks what tools/layers says of them."""
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

LAYERS = Path(__file__).resolve().parents[2] / "tools/layers"
HEADERS = """sim/include/treering/limits.h sim/src/base/memory.h sim/src/store/arena.h sim/src/logic/step.h
    snapshot/include/treering/replay.h snapshot/src/files/chunk.h net/src/session/driver.h net/src/peer/roster.h
    net/src/server/sender.h tools/common/output.h tools/cli/games.h examples/arena/rules.h bench/bench.h""".split()


class Layers(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="layers test")))
        self.units = []
        for header in HEADERS:
            self.write(header, "")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def compile(self, path, name, *callees):
        declarations = "".join(f"void {callee}(void);" for callee in callees)
        self.write(path, f"{declarations} void {name}(void) {{ {''.join(callee + '();' for callee in callees)} }}\n")
        command = f"cc -o {name}.o -c {path}"
        subprocess.run(command.split(), cwd=self.root, check=True)
        self.units.append({"directory": str(self.root), "file": str(self.root / path), "command": command})
        self.write("compile_commands.json", json.dumps(self.units))

    def expect(self, status, words, *arguments):
        result = subprocess.run([LAYERS, "--root", self.root, *arguments], capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result)
        self.assertIn(words, result.stdout + result.stderr)
        return result.stdout

    def test_includes_along_the_order_pass(self):
        self.write("sim/src/logic/a.c", '#include "step.h"\n#include "sim/src/store/arena.h"\n#include <limits.h>\n')
        self.write("net/src/peer/a.c", '#include "../session/driver.h"\n#include <treering/replay.h>\n')
        self.write("tools/cli/a.c", '#include "rules.h"\n#include "common/output.h"\n#include <treering/limits.h>\n')
        self.expect(0, "point one way")

    def test_each_include_against_the_order_is_named(self):
        for source, include, reason in [
            ("sim/src/store/a.c", '"sim/src/logic/step.h"', "sim/src/store may not use sim/src/logic"),
            ("sim/src/base/a.h", '"../store/arena.h"', "sim/src/base may not use sim/src/store"),
            ("sim/src/logic/a.c", "<treering/replay.h>", "sim/src/logic may not use snapshot/include"),
            ("sim/include/treering/a.h", '"sim/src/base/memory.h"', "sim/include may not use sim/src/base"),
            ("snapshot/src/files/a.c", "<net/src/session/driver.h>", "snapshot/src/files may not use net/src/session"),
            ("net/src/peer/a.c", '"net/src/server/sender.h"', "net/src/peer may not use net/src/server"),
            ("net/src/server/a.c", '"net/src/peer/roster.h"', "net/src/server may not use net/src/peer"),
            ("bench/a.cpp", '"sim/src/base/memory.h"', "bench may use only the library's public headers"),
            ("tools/cli/a.c", '"chunk.h"', "tools may use only the library's public headers"),
            ("tools/common/a.c", '"rules.h"', "tools/common may not use examples"),
            ("examples/arena/a.c", '"output.h"', "examples may not use tools"),
        ]:
            with self.subTest(source):
                self.write(source, f"\n# include {include}\n")
                self.expect(1, f"{source}:2: includes {include[1:-1]}, but {reason}")
                self.write(source, "")

    def test_a_folder_that_is_no_module_fails(self):
        self.write("sim/src/misc/a.c", "")
        self.expect(1, "sim/src/misc/a.c: its folder is not among the modules")

    def test_only_the_named_layers_are_checked(self):
        self.write("sim/src/store/a.c", '#include "sim/src/logic/step.h"\n')
        self.expect(0, "point one way in net", "net")
        self.expect(1, "may not use", "net", "sim")
        self.expect(2, "no layer 'smi'", "smi")

    def test_a_call_cycle_is_named_with_its_symbols(self):
        self.compile("sim/src/store/a.c", "a", "b", "c")
        self.compile("sim/src/store/b.c", "b", "c")
        self.compile("sim/src/logic/d.c", "d", "a")
        self.compile("sim/src/store/c.c", "c")
        self.expect(0, "point one way", "--build", self.root)
        self.compile("sim/src/store/c.c", "c", "a")
        said = self.expect(1, "a call cycle of 3 files", "--build", self.root)
        self.assertIn("sim/src/store/c.c uses a of sim/src/store/a.c", said)
        self.assertNotIn("d.c", said)
        self.expect(0, "point one way", "--build", self.root, "net")

    def test_an_unfinished_build_cannot_pass(self):
        self.expect(2, "compile_commands.json", "--build", self.root)
        self.compile("sim/src/store/a.c", "a")
        (self.root / "a.o").unlink()
        self.expect(2, "build the library first", "--build", self.root)


if __name__ == "__main__":
    unittest.main()
