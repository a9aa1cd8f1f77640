class FocusaError(Exception):
    """A failure whose message is fit to show as it is."""

    code = "internal_error"
    exit_status = 4


class Invalid(FocusaError):
    code = "invalid_request"
    exit_status = 1


class NotFound(Invalid):
    code = "not_found"


class Conflict(Invalid):
    code = "conflict"


class Refused(FocusaError):
    code = "policy_violation"
    exit_status = 2


class Unauthorized(FocusaError):
    code = "unauthorized"
    exit_status = 3


class Forbidden(FocusaError):
    code = "forbidden"
    exit_status = 3


class TooMany(FocusaError):
    code = "rate_limited"


class StoreUnusable(FocusaError):
    pass


class InvariantViolation(FocusaError):
    pass


def describe(error: BaseException) -> str:
    """The cause on one line."""
    known = isinstance(error, FocusaError | OSError)
    return " ".join((str(error) if known else f"{type(error).__name__}: {error}").split())
