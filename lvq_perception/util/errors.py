"""The one error that users are meant to see."""


class LvqError(Exception):
    """Bad input or a missing resource. The message is one line: the cause, then the cure."""
