"""A real `frft serve` on loopback, for tests."""

import re
import subprocess
import sys
import time

import httpx


class Server:
    def __init__(self, path, *options):
        self.path, self.port = path, 0
        self.start(*options)

    def start(self, *options):
        command = ["-m", "frft_engine", "serve", self.path, "--port", self.port, *options]
        self.process = subprocess.Popen(
            [sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True
        )
        line = next(line for line in self.process.stdout if line.startswith("Dashboard"))
        self.url, self.port, self.token = re.search(
            r"(http://.*:(\d+))/dashboard\?token=(.*)", line
        ).groups()
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.client.close()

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

    def owner(self, route, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.client.request(
            "POST" if body else "GET", f"/owner/{route}", json=body or None, headers=headers
        )
