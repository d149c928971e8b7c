"""Experiments: many training runs, evaluated on the same deals."""
