"""Our half of the comparisons. It uses only `fe.embed`, so that an older release can run it too.

python our_side.py ROWS.npy OUT.npy DIM REPEATS [QUESTION]

It times the median repeat, which is compiled; or the first fit, if there are no repeats.
"""

import json
import sys
import time
from statistics import median

import numpy as np
from memory import peak_megabytes

import frft_engine as fe

rows, out, dim, repeats = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
question, seconds = sys.argv[5] if sys.argv[5:] else "triplet", []
for seed in range(1 + repeats):
    start = time.perf_counter()
    points = fe.embed(rows, dim=dim, seed=seed, question=question)
    seconds.append(time.perf_counter() - start)
np.save(out, points)
print(json.dumps({"seconds": median(seconds[1:] or seconds), "megabytes": peak_megabytes()}))
