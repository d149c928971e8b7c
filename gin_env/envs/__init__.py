"""This package holds the Gymnasium and PettingZoo forms."""
