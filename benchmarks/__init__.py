"""Speed and strength measurements. docs/benchmarks.md has the method and the figures."""
