"""The two kinds of failure that reach a user as one message, without a traceback."""


class ScrimmageError(Exception):
    """Something failed while running."""

    exit_status = 1


class InputError(ScrimmageError, ValueError):
    """A command, setting or file is wrong."""

    exit_status = 2
