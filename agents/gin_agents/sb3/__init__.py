"""This is our side of stable-baselines3: its policies, its `VecEnv`, its callbacks and its saved models."""
