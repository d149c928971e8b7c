"""Measure speed and strength. docs/results.md has the method and the figures."""
