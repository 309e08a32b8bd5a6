"""Models that turn answers into coordinates. Only these load JAX, and only once a fit runs.

`estimate` chooses between two methods. `soe` is for exact answers. `ep` is the noise-aware fit: it
gives `Beliefs`, and `spectral` speeds it up. The modules named `*_kernels` hold the compiled code.
"""
