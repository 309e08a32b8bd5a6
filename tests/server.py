"""`frft serve` on loopback, for tests: in a thread of this process, or in a process of its own."""

import re
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from unittest import mock

import httpx

from frft_engine import cli
from frft_engine.study.web import app, readers, writer


class Server:
    """A client's calls. A subclass starts the server and stops it."""

    def __init__(self, path, *options):
        self.path, self.port = path, 0
        self.start(*options)

    def start(self, *options):
        """Again on the same port, if it has run before."""
        arguments = *self._words(), "--port", self.port, *options
        self.port, self.token = self._start(list(map(str, arguments)))
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)

    def _words(self):
        return "serve", self.path

    def kill(self):
        self.client.close()
        self._stop()

    def on_disk(self):
        """The bytes of the study's files. Reading them here would drop this process's locks."""
        files = self.path.parent.glob(f"{self.path.name}*")
        return subprocess.run(["cat", *files], capture_output=True, check=True).stdout

    def next(self, participant, **more):
        return self.client.post("/api/next", json={"participant": participant, **more}).json()

    def answer(self, participant, question, choice="left"):
        body = {
            "participant": participant,
            "question": question,
            "choice": choice,
            "response_time": 1.25,
        }
        return self.client.post("/api/answer", json=body)

    def take_part(self, participant, count=10**9, choose=lambda question: "left"):
        """The turns with a question that were answered, and the turn after them."""
        turns, turn = [], self.next(participant, consent=True)
        while len(turns) < count and turn["status"] in ("question", "wait"):
            if question := turn.get("question"):
                reply = self.answer(participant, question["id"], choose(question))
                if reply.is_success:
                    turns.append(turn)
                    turn = reply.json()
                    continue
                assert reply.status_code == 429
            time.sleep(0.15)
            turn = self.next(participant)
        return turns, turn

    def owners_item(self, item):
        """A blind item of a question, with its real name and index."""
        (found,) = (
            each for each in self.owner("items").json()["items"] if each["url"] == item["url"]
        )
        return found

    def owner(self, route, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.client.request(
            "POST" if body else "GET", f"/owner/{route}", json=body or None, headers=headers
        )


class ServerProcess(Server):
    def _start(self, arguments):
        command = [sys.executable, "-m", "frft_engine", *arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        line = next(line for line in self.process.stdout if line.startswith("Dashboard"))
        return re.search(r"http://127.0.0.1:(\d+)/dashboard\?token=(.*)", line).groups()

    def _stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class ServerThread(Server):
    """Its planner and its readers are threads too, which saves their imports and compiling."""

    def _start(self, arguments):
        started = Future()

        def run(study, token, listener, solo=False):
            self._server = app.server_for(study, token, solo)
            started.set_result((listener.getsockname()[1], token))
            self._server.run([listener])

        with (
            mock.patch.object(app, "run", run),
            mock.patch.object(writer, "Worker", WorkerThread),
            mock.patch.object(readers, "Worker", WorkerThread),
        ):
            self._command = ThreadPoolExecutor(1).submit(cli.run, arguments)
            wait([started, self._command], return_when="FIRST_COMPLETED")
        assert started.done(), self._command.exception()
        return started.result()

    def _stop(self):
        self._server.should_exit = True
        end = self._command.exception(timeout=120)
        assert isinstance(end, SystemExit), end
        assert not end.code


class SoloThread(ServerThread):
    """`frft sort`, whose routes are all behind its secret."""

    def _words(self):
        return "sort", self.path, "--no-browser"

    def start(self, *options):
        super().start(*options)
        self.client.base_url = self.url = f"{self.url}/{self.token}"


class WorkerThread(ThreadPoolExecutor):
    def __init__(self, niceness):
        super().__init__(1)

    def interrupt(self):
        self.submit(lambda: None).result()  # a thread cannot be killed, so wait for it

    def close(self):
        self.shutdown(cancel_futures=True)
