"""A live study under load, on loopback: python live.py [commits] [load] [kills]"""

import http.client
import json
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from common import dataset, header, row

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle

TRUTH = dataset("mixture3", 300)
ERRORS = {"noise": 0.05, "lapse": 0.05}
PEOPLE, QUOTA, KILLS = 200, 75, 100


class Server:
    def __init__(self, folder: Path, quota: int) -> None:
        (folder / "items.txt").write_text("\n".join(map(str, range(len(TRUTH)))))
        self.path, self.port, self.token = folder / "study.frft", 0, ""
        self.start("--items", folder / "items.txt", "--dim", 3, "--quota", quota)

    def start(self, *options: object) -> None:
        command = [
            sys.executable,
            "-m",
            "frft_engine",
            "serve",
            self.path,
            "--port",
            self.port,
            *options,
        ]
        self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
        line = next(line for line in self.process.stdout if line.startswith("Dashboard"))
        port, self.token = re.search(r":(\d+)/dashboard\?token=(.*)", line).groups()
        self.port = int(port)
        watcher = http.client.HTTPConnection("127.0.0.1", self.port)
        watcher.request("GET", "/api/study")
        watcher.getresponse().read()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Participant:
    """Resends as the page does. Keeps each acknowledged answer, and how long it took."""

    def __init__(self, number: int, server: Server) -> None:
        self.name, self.oracle = f"p{number}", Oracle(TRUTH, seed=number, **ERRORS)
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
        self.acknowledged: list[tuple[str, str, str]] = []
        self.seconds: list[float] = []

    def post(self, route: str, **body: object) -> dict[str, Any]:
        content = json.dumps({"participant": self.name, **body})
        while True:
            try:
                self.connection.request(
                    "POST", route, content, {"Content-Type": "application/json"}
                )
                response = self.connection.getresponse()
                reply = response.read()
                if response.status == 200:
                    return json.loads(reply)
                assert response.status == 429, reply
            except (OSError, http.client.HTTPException):
                self.connection.close()
            time.sleep(0.2)

    def take_part(self, pace: float, stop: threading.Event) -> None:
        time.sleep(random.uniform(0, pace))
        turn, due = self.post("/api/next"), time.monotonic()
        while (question := turn["question"]) and not stop.is_set():
            time.sleep(max(0, (due := max(due + pace, time.monotonic())) - time.monotonic()))
            head, left, right = (question[place]["name"] for place in ("head", "left", "right"))
            chose_left = self.oracle(int(head), int(left), int(right)) == int(left)
            start = time.perf_counter()
            turn = self.post(
                "/api/answer", question=question["id"], choice="left" if chose_left else "right"
            )
            self.seconds.append(time.perf_counter() - start)
            self.acknowledged.append((head, left, right) if chose_left else (head, right, left))


def watch_the_dashboard(server: Server, stop: threading.Event) -> None:
    while not stop.wait(5):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", f"/owner/figures?token={server.token}")
        assert connection.getresponse().status == 200


def load(folder: Path) -> None:
    server, stop = Server(folder, QUOTA), threading.Event()
    people = [Participant(number, server) for number in range(PEOPLE)]
    with ThreadPoolExecutor(PEOPLE + 1) as pool:
        owner = pool.submit(watch_the_dashboard, server, stop)
        start = time.perf_counter()
        list(pool.map(lambda person: person.take_part(1, stop), people))
        elapsed = time.perf_counter() - start
        stop.set()
        owner.result()
    server.kill()
    waits = 1000 * np.concatenate([person.seconds for person in people])
    row(f"{PEOPLE} participants, dashboard open", f"{len(waits):,} answers in {elapsed:.0f} s")
    row(
        "answer to next question: median, 99th percentile, longest",
        ", ".join(f"{value:.0f} ms" for value in np.percentile(waits, [50, 99, 100])),
    )
    alone = fe.Session(
        len(TRUTH), dim=3, strategy="bayes", holdout=0.1, min_gain=0, budget=len(waits)
    )
    alone.run(Oracle(TRUTH, **ERRORS))
    sessions = fe.Session.open(server.path, readonly=True), alone
    row(
        "τ_AP live, and one at a time",
        ", ".join(f"{mean_tau_ap(TRUTH, s.embedding()):.3f}" for s in sessions),
    )


def kills(folder: Path) -> None:
    server, stop, rng = Server(folder, 100_000), threading.Event(), random.Random(0)
    people = [Participant(number, server) for number in range(40)]
    with ThreadPoolExecutor(len(people)) as pool:
        running = [pool.submit(person.take_part, 0.15, stop) for person in people]
        for kill in range(KILLS):
            # Some lives are long enough for a plan to come in from the background.
            time.sleep(rng.uniform(4, 8) if kill % 20 == 10 else rng.uniform(0.05, 0.5))
            server.kill()
            server.start()
        stop.set()
        for future in running:
            future.result()
    server.kill()
    answers = fe.Session.open(server.path, readonly=True).answers()
    stored: dict[str, list[tuple[str, ...]]] = {}
    for answer in answers.table():
        triple = answer["head"], answer["winner"], answer["loser"]
        stored.setdefault(answer["participant"], []).append(triple)
    acknowledged = sum(len(person.acknowledged) for person in people)
    exact = sum(stored[person.name] == person.acknowledged for person in people)
    row(
        f"{KILLS} times `kill -9` under load",
        f"{acknowledged:,} answers acknowledged, {len(answers.rows):,} stored; "
        f"the two lists are equal for {exact} of {len(people)} participants",
    )


def commits(folder: Path) -> None:
    with fe.Session.create(folder / "alone.frft", 5000) as session:
        costs = []
        for _ in range(10):
            start = time.perf_counter()
            for _ in range(1000):
                question = session.ask()
                session.tell(question.id, question.left)
            costs.append(time.perf_counter() - start)
    row(
        "`ask` plus `tell` on disk: first and tenth thousand",
        f"{costs[0]:.2f} ms, {costs[-1]:.2f} ms",
    )


if __name__ == "__main__":
    header("measure", "result")
    for part in (commits, load, kills):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
