"""The one exception that the library raises for bad input."""


class PerfeatError(ValueError):
    """Something that the user can put right. Its message is one line that names the cause."""
