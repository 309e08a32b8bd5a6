"""A live study under load, on loopback: python live.py [PART ...]

The parts are commits, load, sort, cpu, pictures, owner and kills.
"""

import asyncio
import json
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import uvloop
from common import dataset, header, row
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.stats import kendalltau

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap

TRUTH = dataset("mixture3", 300)
DISTANCES = cdist(TRUTH, TRUTH).tolist()
NOISE, LAPSE = 0.05 * np.mean(DISTANCES), 0.05
PEOPLE, QUOTA, KILLS, REFRESH_SECONDS = 1000, 100, 1000, 3
SCORES = np.random.default_rng(0).normal(size=2000).tolist()  # of the sort's items
FIGURES = "/owner/figures?drawn=-1"  # as the dashboard asks, but with the map each time


class Server:
    def __init__(self, folder: Path, *options: object, items: int = len(TRUTH)) -> None:
        """Without options, it serves a map."""
        (folder / "items.txt").write_text("\n".join(map(str, range(items))))
        self.options = options or ("--items", "items.txt", "--dim", 3)
        self.folder, self.path, self.port, self.token = folder, folder / "study.frft", 0, ""
        self.content_type = "application/json"  # of the requests that clients send it

    async def start(self, quota: int) -> "Server":
        options = *self.options, "--quota", quota, "--port", self.port
        self.process = await asyncio.create_subprocess_exec(
            *map(str, (sys.executable, "-m", "frft_engine", "serve", self.path, *options)),
            cwd=self.folder,
            stdout=asyncio.subprocess.PIPE,
        )
        line = (await self.process.stdout.readuntil(b"Ctrl-C")).decode()
        port, self.token = re.search(r":(\d+)/dashboard\?token=(.*)", line).groups()
        self.port = int(port)
        await Client(self).request("/api/study")
        return self

    async def kill(self) -> None:
        self.process.kill()
        await self.process.wait()

    def cpu_seconds(self) -> float:
        """Used by the server's own process so far, without its planner. Linux only."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stored(self) -> fe.Session:
        return fe.Session.open(self.path, readonly=True)


class Client:
    """A minimal HTTP client that resends on failure. A full one costs more than the server."""

    def __init__(self, server: Server) -> None:
        self._server, self._streams = server, None

    async def request(self, route: str, **body: object) -> Any:
        return json.loads(await self.fetch(route, **body))

    async def fetch(self, route: str, **body: object) -> bytes:
        content = json.dumps(body) if body else ""
        head = f"{'POST' if body else 'GET'} {route} HTTP/1.1\r\nHost: study\r\n"
        head += f"Authorization: Bearer {self._server.token}\r\n"
        head += f"Content-Type: {self._server.content_type}\r\n"
        head += f"Content-Length: {len(content)}\r\n\r\n"
        while True:
            try:
                status, reply = await self._exchange((head + content).encode())
                if status == 200:
                    return reply
                assert status == 429, reply
            except (OSError, asyncio.IncompleteReadError):
                if self._streams:
                    self._streams[1].close()
                self._streams = None
            await asyncio.sleep(0.1)

    async def _exchange(self, request: bytes) -> tuple[int, bytes]:
        if not self._streams or self._streams[1].is_closing():
            self._streams = await asyncio.open_connection("127.0.0.1", self._server.port)
        reader, writer = self._streams
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", head)[1])
        return int(head.split()[1]), await reader.readexactly(length)


def closer(head: int, left: int, right: int) -> int:
    left_wins = DISTANCES[head][left] + random.gauss(0, NOISE) < DISTANCES[head][right]
    return left if left_wins != (random.random() < LAPSE) else right


def better(left: int, right: int) -> int:
    left_wins = SCORES[left] + random.gauss(0, 0.3) > SCORES[right]
    return left if left_wins != (random.random() < LAPSE) else right


class Participant:
    """Keeps each acknowledged answer, and how long the next question took to come."""

    def __init__(self, number: int, server: Server) -> None:
        self.name, self._client = f"p{number}", Client(server)
        self.acknowledged: list[tuple[str, ...]] = []
        self.seconds: list[float] = []
        self.stops = False

    async def take_part(self, pace: float) -> None:
        await asyncio.sleep(random.uniform(0, pace))
        turn = await self._client.request("/api/next", participant=self.name)
        due = time.monotonic()
        while (question := turn["question"]) and not self.stops:
            due = max(due + pace, time.monotonic())
            await asyncio.sleep(due - time.monotonic())
            shown = [item["name"] for item in (question["head"], *question["options"]) if item]
            *head, left, right = shown
            chose_left = (closer if head else better)(*map(int, shown)) == int(left)
            answer = {"question": question["id"], "choice": 1 - chose_left, "response_time": pace}
            start = time.perf_counter()
            turn = await self._client.request("/api/answer", participant=self.name, **answer)
            self.seconds.append(time.perf_counter() - start)
            self.acknowledged.append((*head, left, right) if chose_left else (*head, right, left))


def in_ms(seconds: Any, *percentiles: float) -> str:
    return ", ".join(f"{1000 * value:,.0f} ms" for value in np.percentile(seconds, percentiles))


async def timed(work: Any) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def watch_the_dashboard(server: Server, refreshes: list[float]) -> None:
    client = Client(server)
    while True:
        refreshes.append(await timed(client.request(FIGURES)))
        await asyncio.sleep(REFRESH_SECONDS)


async def under_load(server: Server, work: str) -> int:
    """Returns the number of answers."""
    refreshes = []
    await server.start(QUOTA)
    people = [Participant(number, server) for number in range(PEOPLE)]
    owner, own_time = (
        asyncio.create_task(watch_the_dashboard(server, refreshes)),
        time.process_time(),
    )
    elapsed = await timed(asyncio.gather(*(person.take_part(1) for person in people)))
    own_time = time.process_time() - own_time
    assert not owner.done()
    owner.cancel()
    await server.kill()
    waits = np.concatenate([person.seconds for person in people])
    row(
        f"{work}: {PEOPLE:,} participants",
        f"{len(waits):,} answers in {elapsed:.0f} s",
    )
    row("answer to next question: median, 99th percentile, longest", in_ms(waits, 50, 99, 100))
    row("dashboard refresh: median, longest", in_ms(refreshes or [elapsed], 50, 100))
    row("the load generator's share of one core", f"{own_time / elapsed:.0%}")
    return len(waits)


async def load(folder: Path) -> None:
    answers = await under_load(server := Server(folder), "a map")
    alone = fe.Session(len(TRUTH), dim=3, strategy="bayes", holdout=0.1, min_gain=0, budget=answers)
    alone.run(closer)
    taus = (f"{mean_tau_ap(TRUTH, each.embedding()):.3f}" for each in (server.stored(), alone))
    row("τ_AP live, and one at a time", ", ".join(taus))


async def sort(folder: Path) -> None:
    """With attention checks, which the dashboard scores at each refresh."""
    (folder / "design.toml").write_text("min_gain = 0\nchecks = 3\nscreen_out_after = 3")
    options = "--items", "items.txt", "--question", "pair", "--design", "design.toml"
    answers = await under_load(server := Server(folder, *options, items=len(SCORES)), "a sort")
    alone = fe.Sorter(len(SCORES), min_gain=0, budget=answers)
    alone.run(better)
    sorters = fe.Sorter.open(server.path, readonly=True), alone
    orders = ([-SCORES[int(item)] for item in each.order()] for each in sorters)
    taus = (f"{kendalltau(order, range(len(order))).statistic:.3f}" for order in orders)
    row("τ live, and one at a time", ", ".join(taus))


async def pictures(folder: Path) -> None:
    """What it costs to send a photo without its metadata."""
    (folder / "photos").mkdir()
    for number in range(100):
        grain = np.random.default_rng(number).integers(256, size=(75, 100, 3), dtype="u1")
        Image.fromarray(grain).resize((800, 600)).save(folder / "photos" / f"{number}.jpg")
    server = await Server(folder, "--items", "photos").start(QUOTA)
    urls = [item["url"] for item in (await Client(server).request("/owner/items"))["items"]]

    async def fetch_all(client: Client) -> int:
        return sum([len(await client.fetch(f"/{url}")) for url in urls])

    before = server.cpu_seconds()
    sizes = await asyncio.gather(*(fetch_all(Client(server)) for _ in range(50)))
    seconds = (server.cpu_seconds() - before) / (len(sizes) * len(urls))
    await server.kill()
    kilobytes = sizes[0] / len(urls) / 1000
    row(f"the server's CPU time per JPEG of {kilobytes:.0f} kB", f"{1000 * seconds:.2f} ms")


async def cpu(folder: Path) -> None:
    """With the fast path for answers and without, which a charset in the content type avoids."""
    server, people = await Server(folder).start(QUOTA), 200
    ways = {"application/json": [], "application/json; charset=utf-8": []}
    for number, way in enumerate([*ways] * 3):
        server.content_type, before = way, server.cpu_seconds()
        group = [Participant(number * people + k, server) for k in range(people)]
        await asyncio.gather(*(person.take_part(people / 1000) for person in group))
        ways[way].append((server.cpu_seconds() - before) / (people * QUOTA))
    await server.kill()
    costs = (f"{1000 * np.median(each):.2f} ms" for each in ways.values())
    row("the server's CPU time per answer: on the fast path, and by FastAPI", ", ".join(costs))


async def owner(folder: Path) -> None:
    """The same 300 people at each size, so that only the log grows."""
    for answers in 10, 100, 1000:
        server, people = await Server(folder).start(answers), range(300)
        await asyncio.gather(*(Participant(k, server).take_part(0.1) for k in people))
        client, refreshes = Client(server), []
        await client.request("/owner/figures")
        for number in range(5):
            turn = await client.request("/api/next", participant=f"new {number}")
            answer = {"question": turn["question"]["id"], "choice": 0}
            await client.request("/api/answer", participant=f"new {number}", **answer)
            refreshes.append(await timed(client.request(FIGURES)))
        erasure = await timed(client.request("/owner/erase", participant="p7"))
        await server.kill()
        row(
            f"at {answers * len(people):,} answers: a refresh after one more, and an erasure",
            f"{in_ms(refreshes, 50)}, {in_ms([erasure], 50)}",
        )
        for file in folder.glob("study.frft*"):
            file.unlink()


async def kills(folder: Path) -> None:
    server = await Server(folder).start(100_000)
    people = [Participant(number, server) for number in range(40)]
    running = asyncio.gather(*(person.take_part(0.15) for person in people))
    for kill in range(KILLS):
        # Some lives are long enough for a plan to come in from the background.
        await asyncio.sleep(random.uniform(4, 8) if kill % 50 == 10 else random.uniform(0.02, 0.3))
        await server.kill()
        await server.start(100_000)
    for person in people:
        person.stops = True
    await running
    await server.kill()
    answers, stored = server.stored().answers(), {person.name: [] for person in people}
    for answer in answers.table():
        stored[answer["participant"]].append((answer["head"], answer["winner"], answer["loser"]))
    acknowledged = sum(len(person.acknowledged) for person in people)
    exact = sum(stored[person.name] == person.acknowledged for person in people)
    row(
        f"{KILLS:,} times `kill -9` under load",
        f"{acknowledged:,} answers acknowledged, {len(answers.rows):,} stored; "
        f"the two lists are equal for {exact} of {len(people)} participants",
    )


async def commits(folder: Path) -> None:
    with fe.Session.create(folder / "alone.frft", 5000, strategy="frft") as session:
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
    for part in (commits, load, sort, cpu, pictures, owner, kills):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            random.seed(0)
            with tempfile.TemporaryDirectory() as scratch:
                uvloop.run(part(Path(scratch)))
