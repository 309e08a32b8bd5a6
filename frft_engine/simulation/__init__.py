"""Datasets and oracles, to try a study before paying for it."""

from frft_engine.simulation.datasets import cities, cube, mixture
from frft_engine.simulation.oracles import Oracle

__all__ = ["Oracle", "cities", "cube", "mixture"]
