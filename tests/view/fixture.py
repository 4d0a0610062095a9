"""What the tests of `view` and `dump` share: a folder with the files of record.c, and running the command."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(sys.argv[1]).resolve()
TREERING = BUILD / "treering"
GAME = ("--game", BUILD / "tests/view/odd.so")
SHIP, HULL, SPARK = "<img src=x onerror=alert(1)>Ship", '=Hull "A", b.c', "Spark?? é"


def run(*arguments, status=0):
    done = subprocess.run([TREERING, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == status, done
    return done


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([BUILD / "tests/view/view_record"], check=True)
        unittest.main(argv=sys.argv[:1] + sys.argv[2:])
