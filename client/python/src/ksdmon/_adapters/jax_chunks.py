"""Samples in compiled chunks of one fixed length, so that nothing compiles after the first."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.monitoring import may_stop
from ksdmon._run import Run


class Chunk(NamedTuple):
    """Pytrees whose leaves have the axes (chain, draw, ...)."""

    positions: Any
    scores: Any
    divergent: Any  # None if the sampler has no such thing.
    kept: Any  # What the user gets.


def named_leaves(tree: Any) -> dict[str, Any]:
    """The leaves of a position in order, by names such as `mu` and `layer.bias`."""
    leaves, _ = jax.tree_util.tree_flatten_with_path(tree)
    return {
        jax.tree_util.keystr(path, simple=True, separator=".") or "x": leaf for path, leaf in leaves
    }


def strongly_typed(state: Any) -> Any:
    """For the state that a chunk returns: a weak type that comes or goes would compile it again."""

    def convert(leaf: Any) -> Any:
        kind = jax.typeof(leaf)
        return jax.lax.convert_element_type(leaf, kind.dtype) if kind.weak_type else leaf

    return jax.tree.map(convert, state)


def sample_chunks(
    run: Run,
    advance: Callable[[Any], tuple[Any, Chunk]],
    state: Any,
    draws: int,
    on_progress: Callable[[int], object] = lambda count: None,
) -> tuple[Any, Any]:
    """Advances until the stop, `draws` or Ctrl-C. Returns the last state and all that was kept."""
    if draws < 1:
        raise ValueError(f"draws is {draws}; it must be at least 1")
    state = strongly_typed(state)
    kept = []
    done = 0
    with contextlib.suppress(KeyboardInterrupt):
        while done < draws and not may_stop(run, done):
            state, chunk = advance(state)
            # Cut in numpy: JAX would compile a slice.
            chunk = jax.tree.map(lambda leaf, n=draws - done: np.asarray(leaf)[:, :n], chunk)
            kept.append(chunk.kept)
            positions, scores = _as_vectors(chunk.positions), _as_vectors(chunk.scores)
            for chain in range(len(positions)):
                divergent = None if chunk.divergent is None else chunk.divergent[chain]
                run.push(positions[chain], scores[chain], chain=chain, divergent=divergent)
            done += positions.shape[1]
            on_progress(positions.shape[1])
    if not kept:
        raise KeyboardInterrupt
    return state, jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *kept)


def _as_vectors(tree: Any) -> NDArray[Any]:
    leaves = [leaf.reshape(*leaf.shape[:2], -1) for leaf in jax.tree.leaves(tree)]
    return np.concatenate(leaves, axis=2)
