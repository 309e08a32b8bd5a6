"""How good an embedding is."""

from frft_engine.evaluation.metrics import distance_rmse, mean_tau_ap, tau_ap

__all__ = ["distance_rmse", "mean_tau_ap", "tau_ap"]
