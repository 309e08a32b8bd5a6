"""Processes that answer one shared study, and say what they were given and what was acknowledged.

For tests and benchmarks. As a program: workers.py STUDY PARTICIPANT TRUTH.npy NOISE
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import frft_engine as fe
from frft_engine.simulation import Oracle


class Workers:
    def __init__(self, study, count, truth, folder, noise=0.0):
        np.save(folder / "truth.npy", truth)
        self._study, self._folder, self._noise = str(study), folder, noise
        self.processes = [self._start(number) for number in range(count)]

    def kill(self, number):
        """Another takes its place, and its participant."""
        self.processes[number].kill()
        self.processes[number].wait()
        self.processes[number] = self._start(number)

    def are_done(self):
        codes = [process.poll() for process in self.processes]
        assert not any(codes), codes
        return None not in codes

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def records(self):
        files = self._folder.glob("*.jsonl")
        lines = (line for file in files for line in file.read_text().splitlines(keepends=True))
        return [json.loads(line) for line in lines if line.endswith("\n")]

    def audit(self, session):
        """Counts by what the workers saw, against the stored answers."""
        given_to, acknowledged = defaultdict(set), Counter()
        for record in self.records():
            given_to[record["id"]].add((record["who"], *record["shown"]))
            if "winner" in record:
                acknowledged[record["who"], *record["shown"], record["winner"]] += 1
        columns = "participant", "head", "left", "right", "winner"
        stored = Counter(tuple(map(row.get, columns)) for row in session.answers().table())
        return {
            "acknowledged": acknowledged.total(),
            "stored": stored.total(),
            "lost": (acknowledged - stored).total(),
            "stored twice": stored.total() - len(stored),
            "ids issued twice": sum(len(holders) > 1 for holders in given_to.values()),
        }

    def _start(self, number):
        arguments = self._study, f"w{number}", self._folder / "truth.npy", self._noise
        with (self._folder / f"w{number}.jsonl").open("a") as output:
            return subprocess.Popen([sys.executable, __file__, *map(str, arguments)], stdout=output)


def patiently(call, *arguments, **options):
    while True:
        try:
            return call(*arguments, **options)
        except (fe.StorageError, fe.NotReady):
            time.sleep(0.05)


def work(study, who, truth, noise):
    oracle = Oracle(np.load(Path(truth)), noise=float(noise), lapse=float(noise), seed=os.getpid())
    session = patiently(fe.Session.open, study, shared=True)

    def say(**record):
        os.write(1, json.dumps(record | {"at": time.time()}).encode() + b"\n")

    while (q := patiently(session.ask, participant=who)) is not None:
        given = {"id": q.id, "who": who, "shown": [q.head, q.left, q.right]}
        say(**given)
        winner = oracle(q.head, q.left, q.right)
        patiently(session.tell, q.id, winner, participant=who)
        say(**given, winner=winner)


if __name__ == "__main__":
    work(*sys.argv[1:])
