"""The peers' half of `ranking.py speed`. It runs under their own Python, without our package.

python orders_side.py evalica|choix PAIRS.csv

Each gives Bradley-Terry scores from a frame of names, by its quickest method and with no intervals.
"""

import json
import sys
import time

import choix
import evalica
import numpy as np
import pandas
from memory import peak_megabytes

frame = pandas.read_csv(sys.argv[2])
winners = frame.winner.map({"left": evalica.Winner.X, "right": evalica.Winner.Y})
left_won = (frame.winner == "left").to_numpy()


def by_evalica():
    return evalica.bradley_terry(frame.left, frame.right, winners).scores


def by_choix():
    codes, items = pandas.factorize(pandas.concat([frame.left, frame.right]))
    pairs, wins = codes.reshape(2, -1), np.zeros((len(items), len(items)))
    np.add.at(wins, tuple(np.where(left_won, pairs, pairs[::-1])), 1)
    return pandas.Series(choix.ilsr_pairwise_dense(wins), items)


fit, seconds = {"evalica": by_evalica, "choix": by_choix}[sys.argv[1]], []
for _ in range(3):
    start = time.perf_counter()
    scores = fit()
    seconds.append(time.perf_counter() - start)
found = {"seconds": min(seconds), "megabytes": peak_megabytes(), "scores": scores.to_dict()}
print(json.dumps(found))
