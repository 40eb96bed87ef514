"""Stream a sampler's draws to a ksdmon server, and stop at its verdict.

The adapters are in `ksdmon.pymc`, `ksdmon.numpyro`, `ksdmon.blackjax`, `ksdmon.nutpie` and
`ksdmon.emcee`.
"""

from ksdmon._client import Client
from ksdmon._errors import MonitorError, MonitorWarning
from ksdmon._inference_data import report_of, without_burn_in
from ksdmon._report import ChainReport, HistoryPoint, Notice, Outcome, ParameterError, Report
from ksdmon._run import Run
from ksdmon._serve import Server, serve
from ksdmon._settings import Settings

__version__ = "0.1.0"

__all__ = [
    "ChainReport",
    "Client",
    "HistoryPoint",
    "MonitorError",
    "MonitorWarning",
    "Notice",
    "Outcome",
    "ParameterError",
    "Report",
    "Run",
    "Server",
    "Settings",
    "report_of",
    "serve",
    "without_burn_in",
]
