import dataclasses
import math
import operator
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from ksdmon import _progress
from ksdmon._client import Client
from ksdmon._columns import COLUMNS, PushArguments
from ksdmon._errors import MonitorError
from ksdmon._labels import labelled, says_more
from ksdmon._layout import in_parameter_order, parameter_labels
from ksdmon._messages import Existing, Open, Until
from ksdmon._named_values import QuantityPlaces, checked_names
from ksdmon._report import Outcome, Report
from ksdmon._serve import keep_alive
from ksdmon._session import Session
from ksdmon._settings import RunSpec, Settings

_FLOAT = np.dtype("<f8")
_FINISH_SECONDS_AFTER_ERROR = 2.0

_lock = threading.RLock()  # Guards each run's change of session, and its callbacks.


class Run:
    """One monitored run of a sampler: push its draws, and poll `should_stop`.

    Creating a run raises MonitorError if the server refuses it. From then on the monitor never
    raises into the sampler, nor holds it up: while the server is absent or slow, draws are buffered
    and sent later, and trouble gives one MonitorWarning. A run that is dropped unfinished, or left
    open at exit, sends what it has buffered, or says how many draws it could not.

    Threads may share a run if each has its own chains. So may processes, by fork or by pickle:
    each finishes its own share, most simply through `with run:`.

    Args:
        name: Unique on the server. Default: made from the time.
        dimension: Default: the number of `parameter_names`.
        quantity_names: Of values without scores that `push` may send with each draw, such as
            contrasts. The elements of an array are "theta[0]", "theta[1]" and so on.
        chains: How many chains the run has, over all processes.
        server: HOST:PORT, or a Client with credentials. Default: the server of `ksdmon.serve()`,
            then KSDMON_CONNECTION, then KSDMON_SERVER, then 127.0.0.1:50051.
        existing: What to do if the server has a run of this name with draws: "refuse" it,
            "replace" it, or "join" it, where pushes go after the draws that a chain has.
        buffer_bytes: How much may wait for the server.
        when_full: "detach" sends no more draws; "block" makes `push` wait for room.
        patience: Seconds without an answer before the warning, and before `finish` gives up.
        wait: Whether `finish` and `with` wait until the server has counted every draw, or only
            until it has stored them.
        progress: Whether a long wait shows a bar, at a terminal or in a notebook.
    """

    _session: Session | None = None

    def __init__(
        self,
        name: str | None = None,
        *,
        dimension: int | None = None,
        parameter_names: Iterable[str] = (),
        quantity_names: Iterable[str] = (),
        chains: int = 1,
        settings: Settings | None = None,
        server: str | Client | None = None,
        existing: Existing = "refuse",
        buffer_bytes: int = 256 << 20,
        when_full: Literal["detach", "block"] = "detach",
        patience: float = 10.0,
        wait: bool = True,
        progress: bool = True,
    ) -> None:
        if existing not in get_args(Existing):
            raise ValueError(f"existing is {existing!r}, not 'refuse', 'replace' or 'join'")
        if when_full not in ("detach", "block"):
            raise ValueError(f"when_full is {when_full!r}, not 'detach' or 'block'")
        if buffer_bytes <= 0 or not patience > 0:
            raise ValueError("buffer_bytes and patience must be positive")
        spec = _spec(name, dimension, parameter_names, chains, settings or Settings())
        spec = dataclasses.replace(spec, quantity_names=checked_names(quantity_names))
        self._client = server if isinstance(server, Client) else Client(server)
        self._request = Open(self._client._endpoint, spec, existing, patience)
        self._buffer_bytes = buffer_bytes
        self._block_when_full = when_full == "block"
        self._waits, self._shows_progress = wait, bool(progress)
        self._shape = (spec.dimension,)
        self._names = list(spec.parameter_names) or None  # Or else the first labels pushed.
        self._supplies_diffusion = spec.settings.diffusion == "supplied"
        self._columns = {
            column.keyword: (column.name, column.shape(spec), column.dtype) for column in COLUMNS
        }
        self._quantity_places = QuantityPlaces(spec.quantity_names)
        self._callbacks: list[Callable[[Outcome], object]] = []
        self._final_report: Report | None = None
        self._server = keep_alive(self._client.address)
        self._session = Session(self._request, buffer_bytes, self._block_when_full, strict=True)

    @property
    def name(self) -> str:
        return self._request.spec.name

    @property
    def stop(self) -> Outcome | None:
        """Why the chains were told to stop; None while they were not."""
        return self._session.stop if self._session else None

    @property
    def problem(self) -> str | None:
        """Why draws are not reaching the monitor; None while all is well."""
        return self._session.problem if self._session else None

    def push(
        self,
        position: ArrayLike,
        score: ArrayLike,
        *,
        chain: int = 0,
        **extras: Unpack[PushArguments],
    ) -> None:
        """Copies one draw, or consecutive draws of one chain, and returns at once.

        `position` is unconstrained and `score` is the gradient of the log density there. Each has
        shape (dimension,), or (draws, dimension); the other arrays then gain that first axis too.
        A wrong shape raises ValueError and sends nothing. Labelled parameters are matched by name.

        Args:
            weight: Or `log_weight`, for one that would overflow.
            log_density: That of which `score` is the gradient, up to one constant for the run.
            quantities: A dict of values by the run's `quantity_names`, or by an array's name; or an
                array of them all, in order. What is left out, NaN or infinite is unknown.
            divergent: Whether the transition diverged.
            diffusion: If supplied: a number, a diagonal or a matrix, as the settings declare. It
                comes with `diffusion_divergence`.
        """
        quantities = extras.pop("quantities", None)
        given: Mapping[str, Any] = extras
        if says_more(position) or says_more(score) or any(map(says_more, given.values())):
            plain = self._without_labels({"position": position, "score": score, **given}, chain)
            position, score, given = plain.pop("position"), plain.pop("score"), plain
        positions = np.asarray(position, _FLOAT)
        if positions.shape == self._shape:
            leading: tuple[int, ...] = ()
        else:
            leading = self._leading_axis(positions.shape, chain)
        vectors = leading + self._shape
        arrays = {
            "positions": positions.tobytes(),
            "scores": self._bytes("score", score, vectors, chain),
        }
        count = leading[0] if leading else 1
        # Always sent, or a sampler that flags only some draws would break up the batches.
        arrays["divergent"] = bytes(count)
        if quantities is not None:
            given = {**given, "quantities": self._quantity_rows(quantities, leading, chain)}
        if given or self._supplies_diffusion:
            arrays |= self._extra_arrays(given, leading, chain)
        if not 0 <= (chain := operator.index(chain)) < self._request.spec.chains:
            raise self._bad_input(chain, f"its chains are 0 to {self._request.spec.chains - 1}")

        session = self._session
        if session is None or not session.active:
            session = self._open()
        if count:
            session.add((chain, count, arrays), sum(map(len, arrays.values())))
        if self._callbacks:
            self.should_stop()

    def should_stop(self) -> bool:
        """A cheap poll: whether the server has told the chains to stop."""
        if self._session is None or (stop := self._session.stop) is None:
            return False
        if self._callbacks:
            with _lock:
                callbacks, self._callbacks = self._callbacks, []
            for callback in callbacks:
                callback(stop)
        return True

    def on_stop(self, callback: Callable[[Outcome], object]) -> None:
        """Has `callback` called once, inside the first push, poll or finish after the stop."""
        with _lock:
            self._callbacks.append(callback)

    def finish(
        self,
        timeout: float | None = None,
        *,
        wait: bool | None = None,
        progress: bool | _progress.Progress | None = None,
    ) -> Report | None:
        """Waits until the draws that this process pushed are in the report, and returns that.

        It waits for as long as the server makes progress, or at most `timeout` seconds; the report
        is then the latest one. None if the server could not be asked. A push reopens the run.
        `wait` and `progress` default to the run's; `progress(counted, total)` may be a function.
        """
        waits = self._waits if wait is None else wait
        return self._finish(timeout, "counted" if waits else "stored", progress)

    def _finish(
        self,
        timeout: float | None,
        until: Until = "counted",
        progress: bool | _progress.Progress | None = None,
        interrupted: bool = False,
    ) -> Report | None:
        session = self._session
        if session is not None and session.active:
            wanted = self._shows_progress if progress is None else progress
            with _progress.shown("ksdmon: finishing", wanted) as show:
                self._final_report = session.finish(timeout, until, show, interrupted)
            self.should_stop()
        return self._final_report

    def report(self) -> Report | None:
        """The report that `finish` returned if it has no backlog, or else the server's current one.

        If the server cannot be asked: what `finish` returned, or None.
        """
        if self._final_report is not None and not self._final_report.backlog:
            return self._final_report
        try:
            return self._client.report(self.name)
        except MonitorError:
            return self._final_report

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.finish()
        else:
            self._finish(_FINISH_SECONDS_AFTER_ERROR, progress=False, interrupted=True)

    def __del__(self) -> None:
        if self._session is not None:
            self._session.abandon()

    def __repr__(self) -> str:
        return f"Run({self.name!r}, server={self._client.address!r})"

    def __getstate__(self) -> dict[str, Any]:
        fresh = dict.fromkeys(("_session", "_final_report", "_server"))
        return {**self.__dict__, **fresh, "_callbacks": [], "_request": self._next_request()}

    def _open(self) -> Session:
        with _lock:
            if self._session is None or not (self._session.active or self._session.left_a_gap):
                self._request = self._next_request()
                session = Session(self._request, self._buffer_bytes, self._block_when_full)
                session.stop = session.stop or self.stop
                self._session, self._final_report = session, None
            return self._session

    def _next_request(self) -> Open:
        """Later sessions carry on with the run that the first one opened, and never replace it."""
        if self._session is None or self._request.existing == "join":
            return self._request
        existing: Existing = "join" if self._session.opened else "refuse"
        return dataclasses.replace(self._request, existing=existing)

    def _leading_axis(self, shape: tuple[int, ...], chain: int) -> tuple[int, ...]:
        if shape[1:] == self._shape or (shape == () and self._shape == (1,)):
            return shape[:1]
        (dimension,) = self._shape
        raise self._bad_input(
            chain, f"position has shape {shape}, not ({dimension},) or (draws, {dimension})"
        )

    def _bytes(
        self,
        argument: str,
        value: ArrayLike,
        shape: tuple[int, ...],
        chain: int,
        dtype: np.dtype[Any] = _FLOAT,
    ) -> bytes:
        array = np.asarray(value, dtype)
        if array.shape != shape and not array.size == math.prod(shape) == 1:
            raise self._bad_input(chain, f"{argument} has shape {array.shape}, not {shape}")
        return array.tobytes()

    def _extra_arrays(
        self, given: Mapping[str, Any], leading: tuple[int, ...], chain: int
    ) -> dict[str, bytes]:
        arrays = {}
        for keyword, value in given.items():
            if keyword not in self._columns:
                raise TypeError(f"push() got an unexpected keyword argument {keyword!r}")
            if value is not None:
                name, shape, dtype = self._columns[keyword]
                if not self._supplies_diffusion and name.startswith("diffusion"):
                    raise self._bad_input(chain, "a diffusion needs Settings(diffusion='supplied')")
                arrays[name] = self._bytes(keyword, value, leading + shape, chain, dtype)
        if "weights" in arrays and "log_weights" in arrays:
            raise self._bad_input(chain, "give weight or log_weight, not both")
        if self._supplies_diffusion and not {"diffusion", "diffusion_divergence"} <= arrays.keys():
            raise self._bad_input(
                chain, "with a supplied diffusion, push needs diffusion and diffusion_divergence"
            )
        return arrays

    def _quantity_rows(self, quantities: Any, leading: tuple[int, ...], chain: int) -> Any:
        if not hasattr(quantities, "items"):
            return quantities
        try:
            return self._quantity_places.rows(quantities, leading)
        except ValueError as error:
            raise self._bad_input(chain, str(error)) from None

    def _without_labels(self, given: Mapping[str, Any], chain: int) -> dict[str, Any]:
        try:
            arrays = {k: labelled(k, value) for k, value in given.items() if value is not None}
            x = arrays["position"]
            axis = 1 if x.values.ndim == 2 else 0
            if axis:
                arrays = {k: v.matched(0, x.labels[0], "draws", x.key) for k, v in arrays.items()}
            if self._names is None and x.values.shape[axis:] == self._shape:
                self._names = parameter_labels(x, axis)
            plain = in_parameter_order(arrays, x, self._names, axis)
            if np.isnan(plain.get("divergent", 0)).any():
                raise ValueError("divergent has a missing value")
        except ValueError as error:
            raise self._bad_input(chain, str(error)) from None
        return dict.fromkeys(given) | plain

    def _bad_input(self, chain: int, cause: str) -> ValueError:
        return ValueError(f"run {self.name!r}, chain {chain}: {cause}")


def _spec(
    name: str | None,
    dimension: int | None,
    parameter_names: Iterable[str],
    chains: int,
    settings: Settings,
) -> RunSpec:
    if not isinstance(settings, Settings):
        raise TypeError(f"settings is a {type(settings).__name__}, not a ksdmon.Settings")
    names = tuple(map(str, parameter_names))
    dimension = len(names) if dimension is None else operator.index(dimension)
    if dimension < 1:
        raise ValueError("a run needs a dimension of at least 1, or parameter_names")
    if names and len(names) != dimension:
        raise ValueError(f"there are {len(names)} parameter_names for dimension {dimension}")
    if chains < 1:
        raise ValueError(f"a run needs at least one chain, not {chains}")
    if name is None:
        name = f"run-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    return RunSpec(name, dimension, operator.index(chains), names, settings)


def _after_fork() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)
