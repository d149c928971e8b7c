"""The learners, and the runs that drive them."""
