"""What the opponent may hold, judged from one seat's view alone."""
