"""The game in Python's terms: cards, rules, positions, hands and records."""
