"""The wheel's two commands. It lies outside the package, so that they start without numpy."""

import os
import signal
import sys


def _become(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "ksdmon", "bin", name)
    os.execv(program, [name, *sys.argv[1:]])


def command_line() -> None:
    _become("ksdmon")


def server() -> None:
    _become("ksdmon-server")
