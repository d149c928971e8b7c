"""The base of the errors that mean that work failed, as opposed to a mistake in what was asked (ValueError)."""


class Failure(RuntimeError):
    """The command line shows the message alone, without a traceback."""
