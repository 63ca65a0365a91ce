"""The one exception that users are meant to read."""


class TandemError(Exception):
    """Bad input or a missing resource. The message is one line that names the cause."""
