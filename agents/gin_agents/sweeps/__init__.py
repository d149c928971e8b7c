"""A sweep is many training runs, evaluated on the same deals."""
