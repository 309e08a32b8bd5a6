"""Datasets and oracles, to try a study before paying for it."""

from frft_engine.simulation.datasets import cities, cube, mixture
from frft_engine.simulation.oracles import Judge, Oracle

__all__ = ["Judge", "Oracle", "cities", "cube", "mixture"]
