"""The one shape of an error, both ways."""

import errno
from typing import Any

from focusa_wrap.context.secrets import printable
from focusa_wrap.core import errors

# The status, and the hint.
KINDS: dict[type[errors.FocusaError], tuple[int, str]] = {
    errors.Invalid: (400, "/v1/openapi.json describes each route."),
    errors.Unauthorized: (401, "`focusa token create`, on the server, makes a token."),
    errors.Forbidden: (403, "`focusa token list`, on the server, shows what a token may do."),
    errors.Refused: (403, "No scope allows this."),
    errors.NotFound: (404, "/v1/openapi.json has the routes, and their lists have the ids."),
    errors.Conflict: (409, "Read the present state, and then try again."),
    errors.TooMany: (429, "Try again in a moment."),
    errors.FocusaError: (500, "`focusa doctor`, on the server, checks the store."),
}
_BY_CODE = {kind.code: kind for kind in KINDS}
_BAD_PATH = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)


def known(error: Exception) -> errors.FocusaError:
    if isinstance(error, errors.FocusaError):
        return error
    bad_path = isinstance(error, OSError) and error.errno in _BAD_PATH
    return (errors.Invalid if bad_path else errors.FocusaError)(errors.describe(error))


def shaped(error: errors.FocusaError, details: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    status, hint = KINDS[_BY_CODE[error.code]]
    about = {"code": error.code, "message": printable(str(error))}
    return status, {"error": about | {"details": details, "hint": hint}}


def raised(shape: dict[str, Any]) -> errors.FocusaError:
    return _BY_CODE[shape["error"]["code"]](shape["error"]["message"])
