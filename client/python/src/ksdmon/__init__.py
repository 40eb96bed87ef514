"""Judge a sampler's draws: in this process, or live through a server that stops it at the verdict.

The adapters are in `ksdmon.pymc`, `ksdmon.numpyro`, `ksdmon.blackjax`, `ksdmon.nutpie` and
`ksdmon.emcee`.
"""

from ksdmon._client import Client
from ksdmon._errors import MonitorError, MonitorWarning
from ksdmon._in_process import evaluate, ksd, parameters
from ksdmon._inference_data import report_of, without_burn_in
from ksdmon._plot import plot
from ksdmon._remedies import compare, reweight, summary, thin
from ksdmon._report import (
    ChainReport,
    HistoryPoint,
    Mode,
    Notice,
    Outcome,
    ParameterError,
    ParameterRow,
    ParameterTable,
    Report,
    TargetPrecision,
)
from ksdmon._results import (
    Comparison,
    CurvePoint,
    RankedRun,
    Reweighting,
    Summary,
    SummaryRow,
    Thinning,
)
from ksdmon._run import Run
from ksdmon._run_list import RunList
from ksdmon._scored import ScoredDraws
from ksdmon._serve import Server, serve
from ksdmon._settings import Settings

__version__ = "0.1.0"

__all__ = [
    "ChainReport",
    "Client",
    "Comparison",
    "CurvePoint",
    "HistoryPoint",
    "Mode",
    "MonitorError",
    "MonitorWarning",
    "Notice",
    "Outcome",
    "ParameterError",
    "ParameterRow",
    "ParameterTable",
    "RankedRun",
    "Report",
    "Reweighting",
    "Run",
    "RunList",
    "ScoredDraws",
    "Server",
    "Settings",
    "Summary",
    "SummaryRow",
    "TargetPrecision",
    "Thinning",
    "compare",
    "evaluate",
    "ksd",
    "parameters",
    "plot",
    "report_of",
    "reweight",
    "serve",
    "summary",
    "thin",
    "without_burn_in",
]
