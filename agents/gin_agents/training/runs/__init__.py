"""A run on disk: its config, folder, logs and resuming."""
