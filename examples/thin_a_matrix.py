"""Thin a dissimilarity matrix to a few triples, and embed those. Only its order is used."""

import numpy as np
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import cube

points = cube(300, 2)
matrix = fe.Dissimilarities(np.exp(cdist(points, points)))  # distances, distorted but in order

triples = fe.frft_ranking(matrix, dim=2)
embedding = fe.embed(triples, dim=2)

print(f"{len(triples):,} of {300 * 299 * 298 // 2:,} triples")
print(f"mean tau_AP: {mean_tau_ap(matrix, embedding):.4f}")
