"""Rebuild a hand's history from snapshots of an app's table."""
