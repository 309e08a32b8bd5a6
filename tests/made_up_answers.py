"""Answers with a known meaning, and tables of them in any shape."""

import csv
import io
import random

NAMES = "acorn", "bolt", "cork", "dial", "easel", "flute"


def trials(count=24, seed=0, names=NAMES):
    """Each is a dictionary of what a tool might record. Both sides win equally often."""
    rng, found = random.Random(seed), []
    for number in range(count):
        head, winner, loser = rng.sample(names, 3)
        side = number % 2
        left, right = (loser, winner) if side else (winner, loser)
        shown = {"left": left, "right": right, "side": side, "number": number + 1}
        found.append({"head": head, "winner": winner, "loser": loser, **shown})
    return found


def triples(found):
    return [(each["head"], each["winner"], each["loser"]) for each in found]


def table(header, row, found, separator=","):
    """`row` has a template for each cell, such as "{head},{side}". `header` may be None."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    if header:
        writer.writerow(header.split(","))
    cells = row.split(",") if isinstance(row, str) else row
    writer.writerows([cell.format(**each) for cell in cells] for each in found)
    return text.getvalue()
