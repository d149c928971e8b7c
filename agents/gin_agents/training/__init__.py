"""Trainers, checkpoints and export: the only package that imports torch."""
