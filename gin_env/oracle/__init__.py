"""The oracle values a position from both hands. It is for sampled worlds, training and luck, never for a player."""
