"""Measures of a map and of its answers: against the truth, by validation, and by participant."""

from frft_engine.evaluation.metrics import distance_rmse, mean_tau_ap, tau_ap

__all__ = ["distance_rmse", "mean_tau_ap", "tau_ap"]
