"""What moves are worth: worlds, playouts and the race between moves, and all that is built on them."""
