"""From a server's batches of draws to a ScoredDraws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._columns import COLUMNS, Column
from ksdmon._messages import Block
from ksdmon._scored import ScoredDraws
from ksdmon._settings import RunSpec

# For a batch without a column that others have. The other columns are then unknown.
_IF_ABSENT = {"weights": 1.0, "log_weights": 0.0, "divergent": False}


def scored_draws(spec: RunSpec, blocks: Sequence[Block]) -> ScoredDraws:
    if any(arrays["log_weights"] for _, _, arrays in blocks):
        blocks = list(map(_with_log_weights, blocks))
    lengths = [0] * spec.chains
    for chain, count, _ in blocks:
        lengths[chain] += count

    def read(column: Column) -> NDArray[Any]:
        """Chain after chain, as the blocks come."""
        shape = column.shape(spec)
        values = np.empty((sum(lengths), *shape), column.dtype)
        first = 0
        for _, count, arrays in blocks:
            data = arrays[column.name]
            values[first : first + count] = (
                np.frombuffer(data, column.dtype).reshape(count, *shape)
                if data
                else _IF_ABSENT.get(column.name, np.nan)
            )
            first += count
        return values

    def by_chain(values: NDArray[Any]) -> Any:
        if len(set(lengths)) == 1:
            return values.reshape(spec.chains, lengths[0], *values.shape[1:])
        return np.split(values, np.cumsum(lengths[:-1]))

    sent = [column for column in COLUMNS if any(arrays[column.name] for _, _, arrays in blocks)]
    columns = {
        column.name: by_chain(read(column)) for column in sent if column.name != "quantities"
    }
    if spec.quantity_names:
        named = read(Column("quantities", "quantities")).T
        columns["quantities"] = dict(zip(spec.quantity_names, map(by_chain, named), strict=True))
    return ScoredDraws(
        by_chain(read(Column("positions", "position", axes=1))),
        by_chain(read(Column("scores", "score", axes=1))),
        names=spec.parameter_names or None,
        settings=spec.settings,
        name=spec.name,
        **columns,
    )


def _with_log_weights(block: Block) -> Block:
    chain, count, arrays = block
    if not arrays["weights"]:
        return block
    with np.errstate(divide="ignore"):
        logs = np.log(np.frombuffer(arrays["weights"], "<f8"))
    return chain, count, arrays | {"weights": b"", "log_weights": logs.astype("<f8").tobytes()}
