"""What the end-to-end tests share: the real programs, the test data, and patience."""

from support.paths import BIN_DIR, CMDSTAN, DATA, GOLDEN, ROOT, cmdstan_chains, program
from support.polling import poll_until
from support.programs import Cli, Server, clean_environment

__all__ = [
    "BIN_DIR",
    "CMDSTAN",
    "DATA",
    "GOLDEN",
    "ROOT",
    "Cli",
    "Server",
    "clean_environment",
    "cmdstan_chains",
    "poll_until",
    "program",
]
