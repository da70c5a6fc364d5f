"""Failures that have an HTTP status of their own."""

from scrimmage.errors import InputError, ScrimmageError


class MissingError(InputError):
    http_status = 404


class StaleError(InputError):
    """The request was meant for an earlier state of a game."""

    http_status = 409


class BusyError(ScrimmageError):
    http_status = 429
