class Declined(Exception):
    """A call that is left to the library whose interface it has. The message says why."""
