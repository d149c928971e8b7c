"""Whoever plays: heuristics, exported bots and outside programs."""
