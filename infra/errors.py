"""Failures that a person can act on."""


class FashionDNAError(Exception):
    """The message is one line that names the cause. The command line prints it with no traceback."""


class UnavailableError(FashionDNAError):
    """One of our own dependencies is down. Services wait for it, and never blame the record."""
