"""The Gymnasium and PettingZoo forms."""
