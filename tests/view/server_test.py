"""The server of `treering view`: its guards, its errors, and its answers against those of `dump`."""
import contextlib
import http.client
import json
import os
import random
import shlex
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from fixture import BUILD, GAME, SHIP, SOURCE, TREERING, main, run


class Viewer:
    def __init__(self, process):
        self.address = process.stdout.readline()
        self.url = urlsplit(self.address.strip())

    def get(self, path, method="GET", host=None, timeout=60):
        connection = http.client.HTTPConnection("127.0.0.1", self.url.port, timeout=timeout)
        with contextlib.closing(connection):
            connection.putrequest(method, path, skip_host=True)
            if host != "":
                connection.putheader("Host", host or self.url.netloc)
            connection.endheaders()
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def ask(self, name, status=200, **query):
        """Asks until the work is done. `self.progress` has what the unfinished answers said."""
        self.progress = []
        for _ in range(10000):
            got, body, headers = self.get(f"{self.url.path}{name}?{urlencode(query)}")
            if got != 202:
                assert got == status, body
                return json.loads(body) if "json" in headers["Content-Type"] else body
            self.progress.append(json.loads(body)["progress"])
            time.sleep(0.005 if name == "info" else 0)
        raise AssertionError("the work never ends")


@contextlib.contextmanager
def view(*arguments, status=0, command=(TREERING, "view", "--no-open"), env=None):
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            viewer = Viewer(process)
            viewer.info = viewer.ask("info", 400 if status == 2 else 200)
            yield viewer
        finally:
            process.terminate()
    assert process.returncode == status, process.returncode


class Guards(unittest.TestCase):
    def test_it_listens_on_loopback_only_and_has_a_fresh_token(self):
        with view("odd.replay") as v, view("odd.replay") as other:
            self.assertRegex(v.address, r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}/\n$")
            self.assertNotEqual(v.url.path, other.url.path)
            if Path("/proc/net/tcp").exists():
                sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
                listening = [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{v.url.port:04X}")]
                self.assertEqual(listening, [f"{struct.unpack('=I', bytes([127, 0, 0, 1]))[0]:08X}:{v.url.port:04X}"])
            self.assertIn("cannot listen on port", run("view", "odd.replay", "--port", v.url.port, status=2).stderr)

    def test_it_needs_its_token_and_its_own_host_and_serves_no_other_file(self):
        with view("odd.replay") as v:
            token, port = v.url.path, v.url.port
            near_miss = token[:-2] + ("0/" if token[-2] != "0" else "1/")
            for path in ["/", "/info", "/main.mjs", near_miss, token[:-2] + "/", token[:-1] + "0/", "/x" + token]:
                self.assertEqual(v.get(path)[0], 403, path)
            for host in ["", "example.test", f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1"]:
                self.assertEqual(v.get(token, host=host)[0], 403, host)
            for name in ["odd.replay", "../odd.replay", "%2e%2e/odd.replay", os.path.abspath("odd.replay")]:
                self.assertEqual(v.get(token + name)[0], 404, name)
            self.assertEqual(v.get(token, method="DELETE")[0], 405)
            status, body, headers = v.get(token, host=f"localhost:{port}")
            self.assertEqual((status, body[:15]), (200, b"<!doctype html>"))
            self.assertIn("default-src 'none'", headers["Content-Security-Policy"])

    def test_the_browser_is_given_an_address_that_works_once(self):
        for name in ("xdg-open", "open"):
            Path(name).write_text('#!/bin/sh\necho "$1" >part && mv part opened\n')
            Path(name).chmod(0o755)
        with view("odd.replay", command=(TREERING, "view"), env={**os.environ, "PATH": ".:" + os.environ["PATH"]}) as v:
            for _ in range(3000):
                time.sleep(0 if Path("opened").exists() else 0.01)
            ticket = urlsplit(Path("opened").read_text().strip()).path
            self.assertNotEqual(ticket, v.url.path)
            self.assertEqual(v.get(ticket)[2]["Location"], v.url.path)
            self.assertEqual(v.get(ticket)[0], 403)

    def test_bad_parameters_are_refused_and_it_serves_on(self):
        with view("odd.replay", *GAME) as v:
            for name, query in [("frame", {"tick": 401}), ("frame", {"tick": -1}), ("frame", {"node": "x"}),
                                ("frame", {"rows": 10**9}), ("map", {"layers": "1.1"}), ("map", {"layers": "9999.0"}),
                                ("series", {"node": "f" * 16}), ("series", {"node": "40000000001", "field": 99}),
                                ("series", {"side": 1}), ("events", {"from": 10**30})]:
                self.assertTrue(v.ask(name, 400, **query)["error"])
            self.assertEqual(v.ask("frame", open="!,-,zz-9,,", first=10**6, search="id: key:")["tree"]["total"], 0)


class Errors(unittest.TestCase):
    def test_the_page_gets_the_message_that_the_command_prints(self):
        whole = Path("odd.replay").read_bytes()
        Path("damaged").write_bytes(whole[:3000] + b"damage" + whole[3006:])
        Path("foreign").write_text("This is no replay, but a note.")
        Path("stub").write_bytes(whole[:700])
        run("demo", "--ticks", 10, "--record", "arena")
        for arguments in [("damaged",), ("foreign",), ("stub",), ("arena", *GAME), ("odd.replay", "arena")]:
            with view(*arguments, status=2) as v:
                printed = run("diff" if len(arguments) == 2 else "dump", *arguments, status=2).stderr
                self.assertEqual(f"treering: {v.info['error']}\n", printed)
                self.assertEqual(v.get(v.url.path)[0], 200)
        self.assertIn("cannot open 'absent'", run("view", "absent", status=2).stderr)

    def test_a_failed_check_prints_a_command_that_opens_its_tick(self):
        game = BUILD / "tests/planted/world_struct.so"
        Path("it's here").mkdir()
        printed = run("check", "--game", game, "--ticks", 80, "--failures", "it's here", status=1).stdout
        line = next(line for line in printed.splitlines() if line.startswith("  view:"))
        with view("--no-open", command=shlex.split(line)[1:]) as v:
            self.assertEqual((v.info["start"], v.info["files"][0]["playable"]), (70, True))

    def test_the_tick_in_which_a_check_crashed_is_never_run(self):
        game = ("--game", BUILD / "tests/planted/crash.so")
        left = json.loads(run("check", *game, "--json", status=1).stdout)["runs"][0]["replay"]
        # A whole replay that another build crashes on has nothing to show where, so the printed command says it.
        run("demo", "--game", BUILD / "tests/planted/none.so", "--peers", 2, "--ticks", 200, "--record", "whole")
        printed = json.loads(run("check", *game, "--replay", "whole", "--json", status=1).stdout)["runs"][0]["view"]
        for arguments in [(left, *game), shlex.split(printed)[2:]]:
            with view(*arguments) as v:
                stop = v.info["stopBefore"]
                node = v.ask("frame", tick=stop - 1)["tree"]["rows"][0]["id"]
                self.assertLess(v.ask("frame", tick=stop)["sides"][0]["tick"], stop)
                points = v.ask("series", node=node, to=stop, slice=60000)["points"]
                self.assertEqual(points, [[0, 1, None], [stop, 2, None]])

    def test_a_game_that_hangs_does_not_keep_the_command_from_stopping(self):
        run("demo", "--game", BUILD / "tests/planted/none.so", "--peers", 2, "--ticks", 200, "--record", "calm")
        with view("calm", "--game", BUILD / "tests/planted/hang.so", status=-signal.SIGALRM) as v:
            with self.assertRaises(TimeoutError):
                v.get(v.url.path + "frame?tick=199&slice=60000", timeout=2)


class Answers(unittest.TestCase):
    def test_frames_agree_with_dump_after_any_seeks(self):
        rng = random.Random(1)
        with view("odd.replay", *GAME) as v:
            tick = 0
            for _ in range(25):
                tick = min(400, max(1, rng.choice([tick + 1, tick - 1, rng.randrange(401), rng.randrange(5) * 100])))
                now, before = (json.loads(run("dump", "odd.replay", *GAME, "--tick", t, "--json").stdout)
                               for t in (tick, tick - 1))
                v.ask("frame", tick=tick, slice=0)
                v.ask("before", tick=tick, slice=0)
                frame = v.ask("frame", tick=tick, open=",".join(n["id"] for n in now["nodes"]) + ",0-4")
                rows = [row for row in frame["tree"]["rows"] if not row["members"]]
                self.assertEqual(frame["sides"][0]["checksum"], now["checksum"])
                self.assertEqual([row["id"] for row in rows], [n["id"] for n in now["nodes"]])
                self.assertEqual({row["id"] for row in rows if row["marks"] & 3},
                                 {n["id"] for n in now["nodes"] if n not in before["nodes"]})
                points = struct.iter_unpack("=Q3fHBB", v.ask("map", tick=tick, layers="1.0,4.0"))
                self.assertEqual({f"{p[0]:016x}": list(p[1:4]) for p in points},
                                 {n["id"]: [float(n["values"][f"at.{axis}"]) for axis in "xyz"]
                                  for n in now["nodes"] if n["type"] in (SHIP, "Rock")})

    def test_changes_are_never_marked_against_a_state_that_was_not_recorded(self):
        # The game keeps the rock that the recording lost in tick 130, and has the ship elsewhere, until keyframe 200.
        with view("astray.replay", *GAME) as v:
            for come_from in (199, 0):
                v.ask("frame", tick=come_from)
                v.ask("frame", tick=200)
                v.ask("before", tick=200)
                frame = v.ask("frame", tick=200, search="is:changed")
                self.assertEqual((frame["before"], frame["lacksBefore"], frame["tree"]["total"]), (None, False, 0))
            self.assertEqual(v.ask("frame", tick=201)["before"], 200)

    def test_a_long_seek_reports_its_progress(self):
        with view("odd.replay", *GAME) as v:
            v.ask("frame", tick=399, slice=0)
            self.assertEqual(v.progress, sorted(set(v.progress)))
            self.assertGreater(v.progress[-1], 0.9)

    def test_search_finds_by_type_key_owner_and_id(self):
        with view("odd.snapshot") as v:
            rock = v.ask("frame", search="rock[7]")["tree"]["rows"][0]["id"]
            for search, count in [("ROCK", 300), ("key:2", 2), ("owner:1", 5), ("type:spark 130", 1), (rock, 1),
                                  (f"#{rock[-7:]}", 1), ("owner:2 hull", 1), ("nothing", 0)]:
                self.assertEqual(v.ask("frame", search=search)["tree"]["total"], count, search)

    def test_events_and_series_list_what_was_played(self):
        with view("astray.replay", *GAME) as v:
            self.assertEqual(v.ask("events", slice=60000)["events"], [[77, 1], [150, 4], [220, 2]])
            hull = v.ask("frame", search="hull")["tree"]["rows"][0]["id"]
            self.assertEqual(v.ask("series", node=hull, field=0, to=250, slice=60000)["points"],
                             [[0, 1, 2], [50, 1, 1], [100, 1, 0], [130, 2, None], [200, 1, -2], [250, 1, -3]])

    def test_the_released_files_open(self):
        for path in (SOURCE / "frozen/golden").glob("raw.*"):
            nodes = json.loads(run("dump", path, "--json").stdout)["nodes"]
            with view(path) as v:
                self.assertEqual(v.ask("frame", tick=v.info["last"])["sides"][0]["nodes"], len(nodes))
                for node in {n["type"]: n for n in nodes}.values():
                    part = v.ask("frame", tick=v.info["last"], node=node["id"])["node"]["parts"][0]
                    self.assertEqual(len(part["a"]["values"]), len(node["values"]))


main()
