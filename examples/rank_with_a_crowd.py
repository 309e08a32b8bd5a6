"""Three people at once put animals in order of weight, and each slips one time in ten."""

import random

import frft_engine as fe

LIGHTEST_FIRST = ["ant", "mouse", "rat", "cat", "fox", "wolf", "lion", "horse", "hippo", "whale"]
rng = random.Random(1)
sorter = fe.Sorter(sorted(LIGHTEST_FIRST))

while sorter.stop_reason is None:
    held = [sorter.ask(participant=person) for person in ("p1", "p2", "p3")]
    for q in filter(None, held):
        lighter, heavier = sorted([q.left, q.right], key=LIGHTEST_FIRST.index)
        sorter.tell(q.id, heavier if rng.random() < 0.1 else lighter)

progress = sorter.progress
print(f"stopped ({sorter.stop_reason}) at {progress.answers} answers; lapse {progress.lapse:.2f}")
for rank in sorter.ranks():
    print(f"{rank.rank:3}  {rank.item:6} ({rank.low} to {rank.high})")
