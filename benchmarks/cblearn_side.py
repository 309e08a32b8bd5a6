"""cblearn's half of the comparisons. It runs under cblearn's own Python, without our package.

python cblearn_side.py TRIPLES.npy OUT.npy DIM STARTS [MODEL]

The model is SOE by default. The others have one start.
"""

import json
import sys
import time

import numpy as np
from cblearn import embedding
from memory import peak_megabytes

triples, out, dim, starts = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
name = sys.argv[5] if sys.argv[5:] else "SOE"
model = getattr(embedding, name)(dim, random_state=0, **{"n_init": starts} if name == "SOE" else {})
start = time.perf_counter()
np.save(out, model.fit_transform(triples))
print(json.dumps({"seconds": time.perf_counter() - start, "megabytes": peak_megabytes()}))
