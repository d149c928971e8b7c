"""Judge what the opponent may hold, from one seat's view alone."""
