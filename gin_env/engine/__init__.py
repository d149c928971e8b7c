"""The numba kernels that every game in this project runs on. Internal: see docs/architecture.md."""
