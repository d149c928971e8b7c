"""This package holds other people's players, and the guards around them."""
