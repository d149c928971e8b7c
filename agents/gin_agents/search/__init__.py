"""Find what moves are worth, by sampled worlds, playouts on them and a race between the moves."""
