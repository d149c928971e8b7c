"""What stable-baselines3 needs of us: a vector environment, policies and a player."""
