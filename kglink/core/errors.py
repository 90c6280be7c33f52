"""Errors that users can act on. Each message says what went wrong, where, and what to try."""


class KglinkError(Exception):
    """The base of every error that kglink raises on purpose."""


class InputError(KglinkError):
    """An input is missing, unreadable or does not hold what was asked for."""


class SettingsError(KglinkError):
    """A setting is unknown or has a value that cannot work."""


class OutputError(KglinkError):
    """A result could not be written. What was there before is still whole."""


class ServerError(KglinkError):
    """A server refused a request, or gave no answer that can be trusted to be complete."""


class PublishError(KglinkError):
    """Publishing stopped. The store holds the old links, the new ones or both, and another run finishes the job."""
