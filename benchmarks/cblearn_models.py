"""Fit cblearn's SOE, STE, t-STE and CKL with their defaults, under cblearn's own Python.

python cblearn_models.py SETS.npz OUT.npz DIM
"""

import sys

import numpy as np
from cblearn.embedding import CKL, SOE, STE, TSTE

dim = int(sys.argv[3])
maps = {
    name: [model(dim, random_state=0).fit_transform(triples) for model in (SOE, STE, TSTE, CKL)]
    for name, triples in np.load(sys.argv[1]).items()
}
np.savez(sys.argv[2], **maps)
