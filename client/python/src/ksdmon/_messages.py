"""What the sampler's process and its relay tell each other over their private socket.

A frame is a length and a pickled `(key, message)`. The key names one run or one call.
"""

import pickle
import struct
from dataclasses import dataclass, field
from typing import Literal

from ksdmon._errors import MonitorError
from ksdmon._report import Outcome, Report
from ksdmon._settings import RunSpec

FRAME_HEADER = struct.Struct("<Q")

# For how long after the sampler's exit the relay goes on, if the server keeps taking draws.
DRAIN_SECONDS = 30.0

Method = Literal["report", "parameters", "draws", "runs", "stop", "delete"]
Existing = Literal["refuse", "replace", "join"]
# What a finish waits for. "decided" is "counted", or soon after "stored" if there is a verdict.
Until = Literal["counted", "decided", "stored"]

# A chain, a count of draws, and their arrays by the names of the fields of DrawBatch.
Block = tuple[int, int, dict[str, bytes]]


def frame(key: int, message: object) -> bytes:
    body = pickle.dumps((key, message), pickle.HIGHEST_PROTOCOL)
    return FRAME_HEADER.pack(len(body)) + body


@dataclass(frozen=True)
class Endpoint:
    """A server and the credentials for it. Certificates and keys are in PEM."""

    address: str
    token: str | None = field(default=None, repr=False)
    tls: bool = False
    ca: bytes | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)


# To the relay.


@dataclass(frozen=True)
class Call:
    """One request, answered by one Reply."""

    endpoint: Endpoint
    method: Method
    arguments: tuple[str, ...]
    timeout: float


@dataclass(frozen=True)
class Open:
    """Answered by Opened, Outage or Failure."""

    endpoint: Endpoint
    spec: RunSpec
    existing: Existing
    patience: float


@dataclass(frozen=True)
class Draws:
    blocks: list[Block]


@dataclass(frozen=True)
class Finish:
    """No more draws. Answered by Finished within about `timeout` seconds."""

    timeout: float | None
    until: Until = "counted"


@dataclass(frozen=True)
class Abandon:
    """No more draws, and nobody waits for a report."""


# From the relay.


@dataclass(frozen=True)
class Reply:
    value: object


@dataclass(frozen=True)
class Opened:
    pass


@dataclass(frozen=True)
class Released:
    """So many bytes of draws are stored, or given up, and leave the buffer."""

    size: int
    stored_draws: int


@dataclass(frozen=True)
class Stop:
    outcome: Outcome


@dataclass(frozen=True)
class Outage:
    """The server does not answer, or has no room. The relay goes on trying."""

    cause: str
    answers: bool


@dataclass(frozen=True)
class ServerWarning:
    message: str


@dataclass(frozen=True)
class Recovered:
    pass


@dataclass(frozen=True)
class Failure:
    """No retry would help. It ends one chain, or else the whole run."""

    error: MonitorError
    whole_run: bool = True
    at_exit: bool = False  # The link's own, as the sampler's process ends.


@dataclass(frozen=True)
class Counting:
    """Now and then during a finish: so many of the run's draws are in its report."""

    counted: int
    total: int


@dataclass(frozen=True)
class Finished:
    report: Report | None
    complete: bool  # The wait ran its course.


@dataclass(frozen=True)
class Ended:
    """The last word on a run: what has not been stored by now never will be."""
