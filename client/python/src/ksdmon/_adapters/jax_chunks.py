"""Samples in compiled chunks of one fixed length, so that nothing compiles after the first."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ksdmon._adapters.finished import as_vectors
from ksdmon._adapters.watch import Watch

CHUNK_DRAWS = 64
# Vectorised over this many finished draws at a time, which bounds the memory.
_BATCH_DRAWS = 32


class Chunk(NamedTuple):
    """Pytrees whose leaves have the axes (chain, draw, ...)."""

    positions: Any
    scores: Any
    log_density: Any  # None if the sampler has only estimates of the scores.
    divergent: Any  # None if the sampler has no such thing.
    kept: Any  # What the user gets.
    quantities: Sequence[Any] = ()  # Arrays, in the order of their names.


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
    watch: Watch, advance: Callable[[Any], tuple[Any, Chunk]], state: Any, draws: int
) -> tuple[Any, list[Any]]:
    """Advances until the stop, `draws` or Ctrl-C. Returns the last state, and each `kept`."""
    if draws < 1:
        raise ValueError(f"draws is {draws}; it must be at least 1")
    state = strongly_typed(state)
    kept = []
    done = 0
    with contextlib.suppress(KeyboardInterrupt):
        while done < draws and not watch.may_stop(done):
            state, chunk = advance(state)
            # Cut in numpy: JAX would compile a slice.
            chunk = jax.tree.map(lambda leaf, n=draws - done: np.asarray(leaf)[:, :n], chunk)
            kept.append(chunk.kept)
            done = min(draws, done + CHUNK_DRAWS)
            with watch.guard():
                positions, scores = (as_vectors(jax.tree.leaves(tree)) for tree in chunk[:2])
                quantities = as_vectors(chunk.quantities) if chunk.quantities else None
                for chain in range(len(positions)):
                    others = (
                        None if column is None else column[chain]
                        for column in (chunk.log_density, chunk.divergent, quantities)
                    )
                    watch.push(chain, positions[chain], scores[chain], *others)
                watch.progress.sampling(done)
    if not kept:
        raise KeyboardInterrupt
    return state, kept


def joined(chunks: list[Any]) -> Any:
    return jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *chunks)


def for_each_draw(function: Callable[[Any], Any], draws: Any) -> Any:
    """Maps a pytree whose leaves have the axes (chain, draw, ...) to another, of numpy arrays."""
    chains, length = jax.tree.leaves(draws)[0].shape[:2]
    count = chains * length
    # Whole batches: a remainder would compile the function a second time.
    rows = np.arange(count + -count % _BATCH_DRAWS) % count
    flat = jax.tree.map(lambda leaf: leaf.reshape(count, *leaf.shape[2:])[rows], draws)
    results = jax.jit(lambda flat: jax.lax.map(function, flat, batch_size=_BATCH_DRAWS))(flat)
    return jax.tree.map(
        lambda leaf: np.asarray(leaf)[:count].reshape(chains, length, *leaf.shape[1:]), results
    )
