"""Turn kernels into machine code, cache it, and spread it over threads. Nothing here knows of gin."""
