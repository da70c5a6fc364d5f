"""The failures that reach a user as one message, without a traceback."""


class ScrimmageError(Exception):
    """Something failed while running."""

    exit_status = 1


class GameError(ScrimmageError):
    """A game itself has failed, so playing it again would not help."""


class InputError(ScrimmageError, ValueError):
    """A command, setting or file is wrong."""

    exit_status = 2
