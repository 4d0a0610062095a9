"""`treering serve` as an orchestrator runs it: the log, the drain, and examples/fleet/serve.sh against mocks."""

import contextlib
import http.server
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

TREERING = sys.argv.pop(1)
FLEET = Path(__file__).resolve().parents[2] / "examples" / "fleet"
PATIENCE_SECONDS = 60
LONG_MATCH = ["--ticks", "18000"]


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


class Process:
    """It gets none of our environment, which may name a real supervisor."""

    def __init__(self, test, words, environment):
        handle, name = tempfile.mkstemp(dir=test.folder)
        self.err = Path(name)
        own = {"PATH": os.environ["PATH"], "TREERING": TREERING, **environment}
        own.update({name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")})
        self.child = subprocess.Popen(
            words, cwd=test.folder, env=own, stdout=subprocess.PIPE, stderr=handle, text=True, start_new_session=True
        )
        os.close(handle)
        test.addCleanup(self.kill)

    def kill(self):
        if self.child.poll() is None:
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        self.child.stdout.close()

    def log(self, event=None):
        lines = [json.loads(line) for line in self.err.read_text().split("\n")[:-1]]
        return [line for line in lines if event in (None, line["event"])]

    def await_line(self, event, **members):
        return until(lambda: [line for line in self.log(event) if members.items() <= line.items()])[0]

    def finish(self):
        return self.child.communicate(timeout=PATIENCE_SECONDS)[0]


class Fixture(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "secret").write_text(secrets.token_hex(32))

    def start(self, words, environment=None):
        return Process(self, [*words, "--json", "--port", "0", "--key-file", "secret"], environment or {})

    def join(self, server, *options):
        return self.start([TREERING, "join", server.await_line("ready")["address"], *options])


class Server(Fixture):
    mode = ()

    def serve(self, *options):
        return self.start([TREERING, "serve", *self.mode, "--log-every", "0.2", *options])

    def start_drain(self, *options):
        server = self.serve(*options)
        player = self.join(server, "--seat", "1")
        server.await_line("joined", seat=1)
        server.child.terminate()
        server.await_line("draining")
        return server, player

    def test_the_log_has_players_tick_time_and_late_inputs_and_no_key(self):
        server = self.serve("--min-clients", "2", *LONG_MATCH)
        self.assertEqual(server.await_line("ready")["seats"], 4)
        server.await_line("status", phase="waiting", players=0, tick=0, tick_ms=None, late_inputs=0)
        leaver, frozen = self.join(server, "--seat", "1"), self.join(server, "--seat", "2")
        joined = max(server.await_line("joined", seat=seat)["tick"] for seat in (1, 2))
        playing = until(lambda: [line for line in server.log("status") if line["tick"] > joined + 60])[0]
        self.assertEqual((playing["phase"], playing["players"]), ("playing", 2))
        self.assertTrue(playing["tick_ms"] > 0 and playing["longest_update_ms"] > 0 and 0 < playing["load"] <= 1)
        frozen.child.send_signal(signal.SIGSTOP)
        server.await_line("interrupted", seat=2)
        until(lambda: server.log("status")[-1]["late_inputs"] > playing["late_inputs"] + 20)
        leaver.child.terminate()
        server.await_line("left", seat=1)
        until(lambda: server.log("status")[-1]["players"] < 2)
        server.child.terminate()
        report = server.finish()
        self.assertEqual(server.log("draining"), [])
        self.assertEqual(server.log()[-1]["exit_status"], server.child.returncode)
        self.assertNotRegex(report + server.err.read_text(), "[0-9a-f]{64}")

    def test_a_drain_refuses_newcomers_and_ends_when_all_have_left(self):
        server, player = self.start_drain("--drain", "600", *LONG_MATCH)
        server.child.terminate()
        newcomer = self.join(server, "--seat", "2", "--wait", "4")
        until(lambda: "the match has ended" in newcomer.err.read_text())
        server.await_line("status", phase="draining", players=1)
        player.child.terminate()
        self.assertFalse(json.loads(server.finish())["finished"])
        self.assertEqual([line["seat"] for line in server.log("joined")], [1])
        newcomer.finish()
        self.assertEqual(newcomer.child.returncode, 1)
        self.assertNotIn("nobody answered", newcomer.err.read_text())

    def test_a_match_that_ends_within_the_drain_is_finished(self):
        server, player = self.start_drain("--drain", "600", "--ticks", "180")
        self.assertTrue(json.loads(player.finish())["finished"] and json.loads(server.finish())["finished"])
        self.assertEqual((server.child.returncode, player.child.returncode), (0, 0))

    def test_a_drain_ends_at_its_limit_with_a_whole_replay(self):
        server, _ = self.start_drain("--drain", "0.5", "--record", "a.replay", *LONG_MATCH)
        checksum = json.loads(server.finish())["checksum"]
        self.assertIn(checksum, subprocess.check_output([TREERING, "verify", self.folder / "a.replay"], text=True))


class Relay(Server):
    mode = ("--relay",)


class Options(Fixture):
    serve = Server.serve
    start_drain = Server.start_drain
    mode = ()

    def test_sigint_ends_a_drain(self):
        server, _ = self.start_drain("--drain", "600", *LONG_MATCH)
        server.child.send_signal(signal.SIGINT)
        self.assertFalse(json.loads(server.finish())["finished"])

    def test_a_match_that_has_not_started_is_not_drained(self):
        server = self.serve("--drain", "600")
        server.await_line("ready")
        server.child.terminate()
        server.finish()
        self.assertEqual(server.log("draining"), [])

    def test_a_log_without_status_lines_has_no_key_either(self):
        server = self.serve("--log-every", "0", "--min-clients", "0", "--ticks", "10")
        server.finish()
        self.assertEqual([line["event"] for line in server.log()], ["notice", "ready", "started", "stopped"])

    def test_a_log_needs_a_secret_that_someone_knows(self):
        server = Process(self, [TREERING, "serve", "--port", "0", "--log-every", "1"], {})
        server.finish()
        self.assertIn("needs --key-file", server.await_line("error")["message"])
        self.assertEqual((server.child.returncode, server.log("ready")), (2, []))


class Sidecar(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Adaptor(Fixture):
    def adapt(self, environment, *options):
        return self.start([FLEET / "serve.sh", *options], environment)

    @unittest.skipUnless(shutil.which("systemd-notify"), "needs systemd-notify")
    def test_systemd_hears_of_readiness_and_health_also_during_a_drain(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(self.folder / "notify"))
            heard = []

            def listen():
                with contextlib.suppress(BlockingIOError):
                    heard.append(manager.recv(100, socket.MSG_DONTWAIT))
                return [message for message in heard if message != b"BARRIER=1"]

            server = self.adapt({"NOTIFY_SOCKET": manager.getsockname()}, "--drain", "600", *LONG_MATCH)
            self.assertEqual(until(listen)[0], b"READY=1")
            player = self.join(server)
            until(lambda: listen() and server.log("joined"))
            # To every process, as a unit does by default.
            os.killpg(server.child.pid, signal.SIGTERM)
            until(lambda: listen() and server.log("draining"))
            later = len(listen()) + 1
            self.assertEqual(set(until(lambda: listen()[later:])), {b"WATCHDOG=1"})
            player.child.terminate()
            until(lambda: listen() and server.child.poll() is not None)
            self.assertEqual(server.log()[-1]["exit_status"], server.child.returncode)

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    def test_a_sidecar_that_starts_late_hears_ready_once_then_health_then_shutdown(self):
        with http.server.HTTPServer(("127.0.0.1", 0), Sidecar, bind_and_activate=False) as sidecar:
            sidecar.calls = []
            sidecar.server_bind()
            server = self.adapt({"AGONES_SDK_HTTP_PORT": str(sidecar.server_port)})
            until(lambda: len(server.log("status")) >= 2)
            sidecar.server_activate()
            threading.Thread(target=sidecar.serve_forever, daemon=True).start()
            until(lambda: ("/ready", b"{}") in sidecar.calls[:-2])
            server.child.terminate()
            # A container ends with the script, so by then everything must have been said.
            server.child.wait(PATIENCE_SECONDS)
            paths, last = [path for path, _ in sidecar.calls], server.log()[-1]
            sidecar.shutdown()
        self.assertRegex("".join(paths), "^(/health)?/ready(/health){2,}/shutdown$")
        self.assertEqual(last["event"], "stopped")

    def test_it_calls_only_what_the_environment_names(self):
        for program in ("curl", "systemd-notify"):
            (self.folder / program).write_text(f"#!/bin/sh\necho {program} >>called\n")
            (self.folder / program).chmod(0o700)
        for named, programs in (
            ({}, set()),
            ({"NOTIFY_SOCKET": "", "AGONES_SDK_HTTP_PORT": ""}, set()),
            ({"NOTIFY_SOCKET": str(self.folder / "notify")}, {"systemd-notify"}),
        ):
            (self.folder / "called").write_text("")
            path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
            server = self.adapt({**path, **named}, "--log-every", "0.1")
            server.await_line("status")
            server.child.send_signal(signal.SIGINT)
            server.finish()
            self.assertEqual(set((self.folder / "called").read_text().split()), programs)

    def test_it_exits_as_the_server_does(self):
        server = self.adapt({}, "--wait", "0")
        server.finish()
        self.assertEqual((server.child.returncode, server.log()[-1]["exit_status"]), (1, 1))

    @unittest.skipUnless(shutil.which("systemd-analyze"), "needs systemd-analyze")
    def test_the_unit_verifies(self):
        unit = self.folder / "treering@7777.service"
        unit.write_text((FLEET / "treering@.service").read_text().replace("/usr/local/libexec/treering", str(FLEET)))
        done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=True)
        self.assertNotIn(unit.name, done.stderr)


if __name__ == "__main__":
    unittest.main()
