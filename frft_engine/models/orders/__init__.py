"""Models that turn answers to pairs into an order. They never load JAX."""
