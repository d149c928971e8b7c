"""Step many tables at once, with the simple players that move without leaving compiled code."""
