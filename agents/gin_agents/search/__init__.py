"""What moves are worth: advice, review and search."""
