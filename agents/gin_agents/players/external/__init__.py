"""Other people's players, and the guards around them."""
