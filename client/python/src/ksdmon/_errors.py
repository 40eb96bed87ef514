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
        warnings.warn(f"ksdmon: {printable(message)}", MonitorWarning, stacklevel=2)
    except MonitorWarning as warning:
        print(f"MonitorWarning: {warning}", file=sys.stderr)
