"""Our half of the comparisons with cblearn.

python our_side.py TRIPLES.npy OUT.npy DIM REPEATS

It times the median repeat, which is compiled; or the first fit, if there are no repeats.
"""

import json
import resource
import sys
import time
from statistics import median

import numpy as np

import frft_engine as fe

triples, out, dim, repeats = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
seconds = []
for seed in range(1 + repeats):
    start = time.perf_counter()
    points = fe.embed(triples, dim=dim, seed=seed)
    seconds.append(time.perf_counter() - start)
np.save(out, points)
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps({"seconds": median(seconds[1:] or seconds), "megabytes": megabytes}))
