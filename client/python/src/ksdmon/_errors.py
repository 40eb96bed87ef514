import contextlib
import sys
import traceback
import warnings
from collections.abc import Iterator

from ksdmon._text import printable


class MonitorError(Exception):
    """The server refused a request, or could not be reached.

    `code` is the name of the gRPC status, such as "NOT_FOUND" or "UNAVAILABLE".
    """

    def __init__(self, code: str, message: str) -> None:
        self.code = code
        self.message = printable(message)
        super().__init__(code, self.message)

    def __str__(self) -> str:
        return self.message


class MonitorWarning(UserWarning):
    """A run is not being monitored, or its draws did not converge."""


@contextlib.contextmanager
def printable_errors() -> Iterator[None]:
    """Decorates a public function: whatever names the package puts into its errors stay text.

    The errors of the user's code and of other libraries pass as they are.
    """
    try:
        yield
    except Exception as error:
        causes: list[BaseException] = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for each in filter(_is_raised_here, causes):
            each.args = tuple(printable(a) if isinstance(a, str) else a for a in each.args)
        raise


def _is_raised_here(error: BaseException) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(frames) and frames[-1].f_globals.get("__name__", "").startswith("ksdmon.")


def warn(message: str) -> None:
    """Never raises: a filter that turns warnings into errors must not cost the user a run."""
    try:
        # No line of the user's is at fault, and this may not even be the user's thread.
        warnings.warn_explicit(printable(message), MonitorWarning, "ksdmon", 0)
    except MonitorWarning as warning:
        print(f"ksdmon: MonitorWarning: {warning}", file=sys.stderr)
