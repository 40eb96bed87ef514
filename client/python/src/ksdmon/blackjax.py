"""BlackJAX's samplers, stopped at the monitor's verdict, and a verdict on finished draws.

Each sampler takes `initial_positions`, a pytree whose leaves have one row for each chain, runs
the chains side by side, and returns ArviZ data without the `warmup` steps. `draws` is the most
that a chain makes. `quantities` is a JAX function from a position to a dict of values by name,
which are monitored too. `name`, `settings`, `server` and `existing` are as for `ksdmon.Run`.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import arviz  # noqa: F401 (if it is missing, that must show before sampling)
import blackjax
import jax
import jax.numpy as jnp

from ksdmon._adapters.blackjax_check import Quantities, check, scored, values_at
from ksdmon._adapters.blackjax_gaussian import with_prior
from ksdmon._adapters.jax_chunks import (
    CHUNK_DRAWS,
    Chunk,
    joined,
    named_leaves,
    sample_chunks,
    strongly_typed,
)
from ksdmon._adapters.names import coordinate_names
from ksdmon._adapters.quantities import element_names
from ksdmon._adapters.refusals import require_hooks
from ksdmon._adapters.watch import Existing, Watch
from ksdmon._client import Client
from ksdmon._errors import printable_errors
from ksdmon._inference_data import from_arrays
from ksdmon._settings import Settings

__all__ = ["check", "nuts", "sample", "scored", "sgld"]

_ARVIZ_STATS = {
    "is_divergent": "diverging",
    "acceptance_rate": "acceptance_rate",
    "energy": "energy",
    "num_integration_steps": "n_steps",
}

# Of one chain: (key, initial position) to a state, and (key, state) to the next state and draw.
Start = Callable[[Any, Any], Any]
Step = Callable[[Any, Any], tuple[Any, Chunk]]


@printable_errors()
def nuts(
    rng_key: Any,
    logdensity_fn: Callable[[Any], Any],
    initial_positions: Any,
    *,
    draws: int = 10_000,
    warmup: int = 1000,
    progress_bar: bool = True,
    quantities: Quantities | None = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
    **adaptation_options: Any,
) -> Any:
    """NUTS, tuned for each chain by `blackjax.window_adaptation(..., **adaptation_options)`."""
    require_hooks("blackjax.adaptation.base", "get_filter_adapt_info_fn")
    require_hooks("blackjax.mcmc.hmc", "HMCState.logdensity_grad")
    no_history = blackjax.adaptation.base.get_filter_adapt_info_fn()
    adaptation_options.setdefault("adaptation_info_fn", no_history)
    adaptation = blackjax.window_adaptation(blackjax.nuts, logdensity_fn, **adaptation_options)
    fixed = {key: value for key, value in adaptation_options.items() if key == "integrator"}

    def start(key: Any, position: Any) -> Any:
        (state, parameters), _ = adaptation.run(key, position, warmup)
        tuned = {key: parameters.pop(key) for key in ("step_size", "inverse_mass_matrix")}
        fixed.update(parameters)  # Such as max_num_doublings, which must not be traced.
        return state, tuned

    def step(key: Any, state_and_tuned: Any) -> tuple[Any, Chunk]:
        state, tuned = state_and_tuned
        state, info = blackjax.nuts(logdensity_fn, **tuned, **fixed).step(key, state)
        return (state, tuned), _gradient_draw(state, info)

    with _watch(initial_positions, quantities, name, settings, server, existing) as watch:
        return _sample(
            watch, rng_key, initial_positions, start, step, quantities, draws, progress_bar
        )


@printable_errors()
def sample(
    rng_key: Any,
    algorithm: Any,
    initial_positions: Any,
    *,
    draws: int = 10_000,
    warmup: int = 1000,
    progress_bar: bool = True,
    quantities: Quantities | None = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
) -> Any:
    """Any tuned algorithm whose state has `logdensity_grad`, such as `blackjax.mala(...)`."""
    require_hooks("blackjax.mcmc.marginal_latent_gaussian", "MarginalState.U_x")
    _shapes(initial_positions)
    position = jax.tree.map(lambda leaf: jnp.asarray(leaf)[0], initial_positions)
    state = jax.eval_shape(algorithm.init, position, rng_key)
    if not hasattr(state, "logdensity_grad"):
        raise ValueError(
            "ksdmon needs scores, and this algorithm's state has no logdensity_grad; "
            "for SGLD use ksdmon.blackjax.sgld"
        )
    lacks_prior = isinstance(state, blackjax.mcmc.marginal_latent_gaussian.MarginalState)
    complete = with_prior(algorithm) if lacks_prior else lambda state: state

    def step(key: Any, state: Any) -> tuple[Any, Chunk]:
        state, info = algorithm.step(key, state)
        return state, _gradient_draw(complete(state), info)

    def start(key: Any, position: Any) -> Any:
        init_key, warmup_key = jax.random.split(key)
        state = algorithm.init(position, init_key)
        return _repeat(lambda key, state: step(key, state)[0], warmup_key, state, warmup)

    with _watch(initial_positions, quantities, name, settings, server, existing) as watch:
        return _sample(
            watch, rng_key, initial_positions, start, step, quantities, draws, progress_bar
        )


@printable_errors()
def sgld(
    rng_key: Any,
    grad_estimator: Callable[[Any, Any], Any],
    initial_positions: Any,
    data: Any,
    *,
    batch_size: int,
    step_size: float | Callable[[Any], Any],
    draws: int = 100_000,
    warmup: int = 1000,
    thinning: int = 1,
    progress_bar: bool = True,
    quantities: Quantities | None = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
) -> Any:
    """SGLD with `grad_estimator(position, minibatch)`, on random rows of the pytree `data`.

    `step_size` is a number, or a JAX function of the step's index. A draw is kept, and costs one
    more gradient, every `thinning` steps.
    """
    data = jax.tree.map(jnp.asarray, data)
    rows = {len(leaf) for leaf in jax.tree.leaves(data)}
    if len(rows) != 1 or batch_size < 1 or thinning < 1:
        raise ValueError("data needs arrays of one length; batch_size and thinning, at least 1")
    algorithm = blackjax.sgld(grad_estimator)

    def minibatch(key: Any) -> Any:
        chosen = jax.random.randint(key, (batch_size,), 0, min(rows))
        return jax.tree.map(lambda leaf: leaf[chosen], data)

    def move(key: Any, state: Any) -> Any:
        position, index = state
        noise_key, batch_key = jax.random.split(key)
        size = step_size(index) if callable(step_size) else step_size
        return algorithm.step(noise_key, position, minibatch(batch_key), size), index + 1

    def start(key: Any, position: Any) -> Any:
        return _repeat(move, key, (position, jnp.int32(0)), warmup)

    def step(key: Any, state: Any) -> tuple[Any, Chunk]:
        move_key, score_key = jax.random.split(key)
        position, _ = state = _repeat(move, move_key, state, thinning)
        # A minibatch of its own: the noise of the one that moves the chain is in the later draws.
        score = grad_estimator(position, minibatch(score_key))
        return state, Chunk(position, score, None, None, (position, {}))

    settings = dataclasses.replace(settings or Settings(), noisy_scores=True)
    with _watch(initial_positions, quantities, name, settings, server, existing) as watch:
        return _sample(
            watch, rng_key, initial_positions, start, step, quantities, draws, progress_bar
        )


def _gradient_draw(state: Any, info: Any) -> Chunk:
    stats = {stat: getattr(info, key) for key, stat in _ARVIZ_STATS.items() if hasattr(info, key)}
    stats["lp"] = state.logdensity
    kept = state.position, stats
    return Chunk(
        state.position, state.logdensity_grad, state.logdensity, stats.get("diverging"), kept
    )


def _repeat(move: Callable[[Any, Any], Any], key: Any, state: Any, times: int) -> Any:
    return jax.lax.fori_loop(
        0, times, lambda index, state: move(jax.random.fold_in(key, index), state), state
    )


def _shapes(initial_positions: Any) -> tuple[int, dict[str, tuple[int, ...]]]:
    """The number of chains, and the shape of each variable."""
    leaves = named_leaves(initial_positions)
    for variable, leaf in leaves.items():
        if not jnp.issubdtype(jnp.result_type(leaf), jnp.floating):
            raise ValueError(f"ksdmon cannot monitor {variable}: discrete variables have no score")
    first_axes = {jnp.shape(leaf)[:1] for leaf in leaves.values()}
    if len(first_axes) != 1 or () in first_axes:
        raise ValueError("every array of initial_positions needs one row for each chain")
    return first_axes.pop()[0], {variable: leaf.shape[1:] for variable, leaf in leaves.items()}


def _watch(
    initial_positions: Any,
    quantities: Quantities | None,
    name: str | None,
    settings: Settings | None,
    server: str | Client | None,
    existing: Existing,
) -> Watch:
    chains, shapes = _shapes(initial_positions)
    names = [name for each in shapes.items() for name in coordinate_names(*each)]
    values = jax.eval_shape(jax.vmap(values_at(quantities)), initial_positions)
    sizes = {key: value.shape[1:] for key, value in values.items()}
    return Watch(
        name,
        settings,
        server,
        existing,
        names=names,
        chains=chains,
        quantity_names=element_names(sizes, {}),
    )


def _sample(
    watch: Watch,
    rng_key: Any,
    initial_positions: Any,
    start: Start,
    step: Step,
    quantities: Quantities | None,
    draws: int,
    progress_bar: bool,
) -> Any:
    def start_chain(key: Any, position: Any) -> Any:
        start_key, key = jax.random.split(key)
        return key, start(start_key, position)

    def chunk(key_and_state: Any) -> tuple[Any, Chunk]:
        key, state = key_and_state
        keys = jax.random.split(key, CHUNK_DRAWS + 1)
        state, chunk = jax.lax.scan(lambda state, key: step(key, state), state, keys[1:])
        values = jax.vmap(values_at(quantities))(chunk.positions)
        return (keys[0], strongly_typed(state)), chunk._replace(quantities=list(values.values()))

    def convert(kept: Any) -> Any:
        positions, stats = kept
        return from_arrays(named_leaves(positions), stats)

    if progress_bar:
        watch.progress.show_bar()
    keys = jax.random.split(rng_key, _shapes(initial_positions)[0])
    states = jax.jit(jax.vmap(start_chain))(keys, initial_positions)
    _, chunks = sample_chunks(watch, jax.jit(jax.vmap(chunk)), states, draws)
    return watch.conclude(chunks, joined, convert)
