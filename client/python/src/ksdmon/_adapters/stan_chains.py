"""CmdStan's processes, one for each chain of a cmdstanpy RunSet."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from typing import Any, Self

from ksdmon._adapters.finished import Array
from ksdmon._adapters.stan_csv import StanCsv, diagnostic_layout
from ksdmon._adapters.watch import Watch

_POLL_SECONDS = 0.05
_TURN_SECONDS = 0.5
_ITERATION = re.compile(rb"Iteration:\s*(\d+)")


class Chains:
    def __init__(self, runset: Any, at_once: int, quantities: Sequence[str] = ()) -> None:
        """`quantities` are columns of the output files."""
        self._quantities = quantities
        self._runset = runset
        self._at_once = at_once
        self._outputs = list(map(StanCsv, runset.csv_files))
        self._diagnostics = list(map(StanCsv, runset.diagnostic_files))
        # Each chain's rows of either file that wait for those of the other.
        self._unpaired: list[tuple[list[bytes], list[bytes]]] = [([], []) for _ in self._outputs]
        self._processes: list[subprocess.Popen[bytes]] = []
        self._queue: list[subprocess.Popen[bytes]] = []  # Those that have the turn come first.
        self._next_turn = 0.0
        self.cut_short = False
        self.timed_out = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            process.kill()
        for chain, process in enumerate(self._processes):
            status = process.wait()
            self._runset._set_retcode(chain, 0 if self.cut_short and status < 0 else status)

    def run(self, watch: Watch, seconds: float) -> None:
        """Until the stop, the chains' end, Ctrl-C, or that much time."""
        for chain, console_file in enumerate(self._runset.stdout_files):
            for file in (self._outputs[chain], self._diagnostics[chain]):
                file.path.write_bytes(b"")  # Whatever is there is not this run's.
            with open(console_file, "wb") as console:
                command = self._runset.cmd(chain)
                self._processes.append(
                    subprocess.Popen(
                        command, stdin=subprocess.DEVNULL, stdout=console, stderr=console
                    )
                )
        self._queue = list(self._processes)
        deadline = time.monotonic() + seconds
        try:
            while self._take_turns():
                time.sleep(_POLL_SECONDS)
                with watch.guard():
                    self._send(watch)
                self.timed_out = time.monotonic() > deadline
                # The output has a buffer of its own, which is lost with the process.
                if watch.may_stop(self._shortest()) or self.timed_out:
                    self.cut_short = True
                    return
        except KeyboardInterrupt:
            self.cut_short = True

    def read_rest(self, watch: Watch) -> int:
        """Once the processes have ended. Returns the length of the shortest chain."""
        with watch.guard():
            while self._send(watch):
                pass
        for output in self._outputs:
            while output.read():
                pass
        watch.progress.sampling(self._shortest())
        return self._shortest()

    def close_files(self, dimension: int) -> None:
        """Leaves what CmdStan would have, had it been asked for the draws of the shortest chain."""
        draws, runset = self._shortest(), self._runset
        for output, diagnostic, config, metric in zip(
            self._outputs, self._diagnostics, runset.config_files, runset.metric_files, strict=True
        ):
            output.cut(draws)
            output.cut_config(config, draws)
            if diagnostic.draws:
                diagnostic.cut(min(draws, diagnostic.draws))
            if os.path.exists(metric) and not os.path.getsize(metric):
                output.write_metric(metric, dimension)

    def _shortest(self) -> int:
        return min(output.draws for output in self._outputs)

    def _take_turns(self) -> bool:
        """A verdict needs draws of every chain, so none may wait for another's end."""
        self._queue = [process for process in self._queue if process.poll() is None]
        if len(self._processes) > self._at_once and time.monotonic() >= self._next_turn:
            self._next_turn = time.monotonic() + _TURN_SECONDS
            self._queue = self._queue[self._at_once :] + self._queue[: self._at_once]
            for place, process in enumerate(self._queue):
                process.send_signal(signal.SIGCONT if place < self._at_once else signal.SIGSTOP)
        return bool(self._queue)

    def _send(self, watch: Watch) -> bool:
        """Whether there were new draws."""
        outputs = [output.read() for output in self._outputs]
        sent = False
        for chain, file in enumerate(() if watch.failed else self._diagnostics):
            rows, quantities = file.read(), None
            sent = sent or bool(rows or outputs[chain])
            if self._quantities:
                rows, quantities = self._paired(chain, rows, outputs[chain])
            if rows:
                table = file.numbers(rows)
                positions, gradients = diagnostic_layout(file.columns)
                divergent = table[:, file.columns.index("divergent__")] > 0
                log_density = table[:, file.columns.index("lp__")]
                watch.push(
                    chain,
                    table[:, positions],
                    -table[:, gradients],
                    log_density,
                    divergent,
                    quantities,
                )
        if self._shortest():
            watch.progress.sampling(self._shortest())
        elif warmup := int(self._outputs[0].settings.get("num_warmup", 0)):
            steps = min(map(_iteration, self._runset.stdout_files))
            watch.progress.warming_up(min(1, steps / warmup))
        return sent

    def _paired(
        self, chain: int, diagnostics: list[bytes], outputs: list[bytes]
    ) -> tuple[list[bytes], Array | None]:
        """The diagnostic rows that the output has reached too, and their quantities."""
        waiting = self._unpaired[chain]
        diagnostics, outputs = waiting[0] + diagnostics, waiting[1] + outputs
        count = min(len(diagnostics), len(outputs))
        self._unpaired[chain] = diagnostics[count:], outputs[count:]
        if not count:
            return [], None
        file = self._outputs[chain]
        places = {column: place for place, column in enumerate(file.columns)}
        values = file.numbers(outputs[:count], [places[column] for column in self._quantities])
        return diagnostics[:count], values


def _iteration(console_file: str) -> int:
    with open(console_file, "rb") as console:
        console.seek(max(0, os.path.getsize(console_file) - 16_384))
        return int([b"0", *_ITERATION.findall(console.read())][-1])
