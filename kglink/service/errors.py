"""Refusals that have a status of their own. Any other `KglinkError` is answered with 400."""

from kglink.core.errors import KglinkError


class Refusal(KglinkError):
    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class NotReady(Refusal):
    status = 503
