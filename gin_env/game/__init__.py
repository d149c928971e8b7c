"""Play from Python, with the simulator, a match, its records, and the players who sit at it."""
