"""This package holds networks, their stored weights, and the players that run them in torch."""
