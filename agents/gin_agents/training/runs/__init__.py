"""Keep a run on disk, with its config and logs, and resume it."""
