"""cblearn's half of the comparisons. It runs under cblearn's own Python, without our package.

python cblearn_side.py TRIPLES.npy OUT.npy DIM STARTS
"""

import json
import resource
import sys
import time

import numpy as np
from cblearn.embedding import SOE

triples, out, dim, starts = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
start = time.perf_counter()
np.save(out, SOE(dim, n_init=starts, random_state=0).fit_transform(triples))
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps({"seconds": time.perf_counter() - start, "megabytes": megabytes}))
