"""From answers to coordinates. The only package that imports JAX, and only once a fit is run."""
