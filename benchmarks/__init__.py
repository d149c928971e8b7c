"""Speed and strength measurements. docs/results.md has the method and the figures."""
