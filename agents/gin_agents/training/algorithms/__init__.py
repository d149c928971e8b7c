"""PPO and DQN, and what they learn from."""
