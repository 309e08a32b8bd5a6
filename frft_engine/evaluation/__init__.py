"""How good an embedding is."""

from frft_engine.evaluation.metrics import distance_rmse, mean_tau_ap, tau_ap
from frft_engine.evaluation.truth import Dissimilarities

__all__ = ["Dissimilarities", "distance_rmse", "mean_tau_ap", "tau_ap"]
