"""The one exception that users see."""


class AftershockError(Exception):
    """No answer could be computed. The message is one line that names the cause and the fix."""
