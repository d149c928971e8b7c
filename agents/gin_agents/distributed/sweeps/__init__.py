"""Grids of training runs, evaluated on the same deals."""
