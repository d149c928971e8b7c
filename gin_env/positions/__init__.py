"""This package holds cards, rules, positions and hands as Python objects, read from what users write."""
