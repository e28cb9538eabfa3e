"""The one exception that users are meant to read."""


class UserError(Exception):
    """Bad input or a refused action. The message names the cause and the cure."""
