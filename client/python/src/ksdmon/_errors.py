import sys
import warnings

from ksdmon._text import printable


class MonitorError(Exception):
    """The server refused a request, or could not be reached.

    `code` is the name of the gRPC status, such as "NOT_FOUND" or "UNAVAILABLE".
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return printable(self.message)


class MonitorWarning(UserWarning):
    """A run is not being monitored, or its draws did not converge."""


def warn(message: str) -> None:
    """Never raises: a filter that turns warnings into errors must not cost the user a run."""
    try:
        # No line of the user's is at fault, and this may not even be the user's thread.
        warnings.warn_explicit(printable(message), MonitorWarning, "ksdmon", 0)
    except MonitorWarning as warning:
        print(f"ksdmon: MonitorWarning: {warning}", file=sys.stderr)
