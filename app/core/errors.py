"""Errors that carry their HTTP status. Each message names the cause and the remedy."""


class Refusal(Exception):
    status = 400


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class LostCursor(Refusal):
    status = 410

    def __init__(self, cause: str, last_kept: str) -> None:
        super().__init__(
            f"{cause} Read the state that you keep a copy of again, and go on with after={last_kept}."
        )
        self.last_kept = last_kept


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429
