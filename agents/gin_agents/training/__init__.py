"""This package holds the learners, and the runs that drive them."""
