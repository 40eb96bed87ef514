"""NumPyro's `MCMC.run`, stopped at the monitor's verdict, and a verdict on a finished fit."""

import copy
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import arviz
import jax
import numpy as np
import numpyro
from numpyro.infer import HMC, HMCECS, BarkerMH

from ksdmon._adapters.jax_chunks import (
    CHUNK_DRAWS,
    Chunk,
    joined,
    named_leaves,
    sample_chunks,
    strongly_typed,
)
from ksdmon._adapters.names import Labels
from ksdmon._adapters.numpyro_model import (
    Site,
    angle_columns,
    check,
    outline_of,
    scored,
    site_names,
)
from ksdmon._adapters.quantities import (
    chosen_variables,
    conditional,
    element_names,
    require_continuous,
)
from ksdmon._adapters.refusals import require_hooks
from ksdmon._adapters.watch import Existing, Watch
from ksdmon._client import Client
from ksdmon._errors import printable_errors
from ksdmon._link import start_early
from ksdmon._settings import Settings

__all__ = ["check", "sample", "scored"]

# From a state, and the number of steps before each draw of a chunk, to the next state and draws.
Advance = Callable[[Any, Any], tuple[Any, Chunk]]


@printable_errors()
def sample(
    mcmc: Any,
    rng_key: Any,
    *args: Any,
    extra_fields: Sequence[str] = (),
    init_params: Any = None,
    idata_kwargs: Mapping[str, Any] | None = None,
    quantities: Iterable[str] = (),
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
    **kwargs: Any,
) -> Any:
    """Does what `mcmc.run(rng_key, *args, **kwargs)` does until the verdict; returns ArviZ data.

    `mcmc.num_samples` is the most that a chain makes. Afterwards `mcmc.get_samples()` and
    `mcmc.print_summary()` work as usual. `idata_kwargs` go to `arviz.from_numpyro`, and their
    `coords` and `dims` name the parameters. `quantities` name sample or deterministic sites that
    are monitored too, as those of Gibbs steps are. `name`, `settings`, `server` and `existing` are
    as for `ksdmon.Run`. Raises ValueError, before sampling, unless the kernel is NUTS, HMC or
    BarkerMH, or a Gibbs kernel around one of them.
    """
    if not _has_scores(mcmc.sampler):
        raise ValueError(
            f"ksdmon cannot monitor {type(mcmc.sampler).__name__}: it needs scores of all data, "
            "so the kernel must be NUTS, HMC or BarkerMH, or a Gibbs kernel around one of them"
        )
    require_hooks("numpyro.infer", "MCMC.run(_args, _kwargs, _last_state, _states, _states_flat)")
    require_hooks("numpyro.infer.hmc", "HMCState.z_grad")
    require_hooks("numpyro.util", "is_prng_key", "nested_attrgetter")
    start_early()
    idata_kwargs = idata_kwargs or {}
    state = _first_state(mcmc, rng_key, init_params, args, kwargs)
    model = mcmc.sampler.model
    sites = {} if model is None else outline_of(model, args, kwargs).sites
    position = _scored_block(state).z
    unscored = [] if position is state.z else [site for site in state.z if site not in position]
    require_continuous(jax.tree.leaves(position), unscored)
    if any(site.transform is None and key not in unscored for key, site in sites.items()):
        # ArviZ would need the values of the discrete sites, which are summed out.
        idata_kwargs = {"log_likelihood": False, **idata_kwargs}
    labels = _labels(sites, idata_kwargs)
    shapes = _shapes(mcmc, position)
    names = site_names(sites, shapes, labels)
    constrain = mcmc.postprocess_fn or mcmc.sampler.postprocess_fn(args, kwargs)
    over_chains = jax.vmap(constrain) if mcmc.num_chains > 1 else constrain
    sizes = _shapes(mcmc, jax.eval_shape(over_chains, state.z))
    chosen = chosen_variables(quantities, settings, sizes, names, unscored)
    with Watch(
        name,
        conditional(settings, unscored),
        server,
        existing,
        names=names,
        chains=mcmc.num_chains,
        angles=angle_columns(sites, shapes),
        quantity_names=element_names({site: sizes[site] for site in chosen}, labels),
    ) as watch:
        if mcmc.progress_bar:
            watch.progress.show_bar()
        advance = _chunk_function(mcmc, extra_fields, chosen, args, kwargs)
        # In the same compiled function as the draws: the kernel knows when it is adapting.
        warmup = mcmc.num_warmup if mcmc.post_warmup_state is None else 0
        for done in range(0, warmup, CHUNK_DRAWS):
            steps = (np.arange(CHUNK_DRAWS) < warmup - done).astype(np.int32)
            state, _ = jax.block_until_ready(advance(state, steps))
            watch.progress.warming_up(min(1, (done + CHUNK_DRAWS) / warmup))
        steps = np.full(CHUNK_DRAWS, mcmc.thinning, np.int32)
        draws = mcmc.num_samples // mcmc.thinning
        state, chunks = sample_chunks(watch, lambda state: advance(state, steps), state, draws)

        def store(fields: Any) -> Any:
            mcmc._args, mcmc._kwargs = args, kwargs
            mcmc._last_state, mcmc._states, mcmc._states_flat = state, fields, None
            return mcmc

        def convert(mcmc: Any) -> Any:
            shortened = copy.copy(mcmc)  # ArviZ takes the length from num_samples.
            shortened.num_samples = jax.tree.leaves(mcmc._states)[0].shape[1] * mcmc.thinning
            return arviz.from_numpyro(shortened, **idata_kwargs)

        return watch.conclude(chunks, joined, store, convert)


def _has_scores(kernel: Any) -> bool:
    if isinstance(kernel, HMC | BarkerMH | HMCECS):
        return not isinstance(kernel, HMCECS)
    if hasattr(kernel, "inner_kernel"):
        return _has_scores(kernel.inner_kernel)
    blocks = [block for block, _ in getattr(kernel, "blocks", ())]
    return any(map(_has_scores, blocks)) and not any(isinstance(each, HMCECS) for each in blocks)


def _scored_block(state: Any) -> Any:
    """The state that has the scores, which in a Gibbs kernel are given the other blocks' sites.

    Of several it is the largest. Together they would not be one gradient, if the bounds of one
    block's sites depend on another's.
    """
    if hasattr(state, "hmc_state"):
        return state.hmc_state
    blocks = map(_scored_block, getattr(state, "block_states", ()))
    return max(
        (block for block in blocks if hasattr(block, "z_grad")),
        key=lambda block: sum(leaf.size for leaf in jax.tree.leaves(block.z)),
        default=state,
    )


def _first_state(
    mcmc: Any, rng_key: Any, init_params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """As `mcmc.run` makes it. `mcmc.warmup` would also set memory aside for all `num_samples`."""
    chains = mcmc.num_chains
    if chains > 1 and numpyro.util.is_prng_key(rng_key):
        rng_key = jax.random.split(rng_key, chains)
    init_params = jax.tree.map(jax.numpy.asarray, init_params)
    if chains > 1 and any(leaf.shape[:1] != (chains,) for leaf in jax.tree.leaves(init_params)):
        raise ValueError("every array of init_params needs one row for each chain")

    def initialise(key: Any, parameters: Any) -> Any:
        return mcmc.sampler.init(key, mcmc.num_warmup, parameters, args, kwargs)

    state = mcmc.post_warmup_state
    if state is None or getattr(mcmc.sampler, "_sample_fn", None) is None:
        if chains == 1 or mcmc.chain_method == "vectorized":
            fresh = initialise(rng_key, init_params)
        else:
            states = [
                initialise(*jax.tree.map(operator.itemgetter(chain), (rng_key, init_params)))
                for chain in range(chains)
            ]
            fresh = jax.jit(lambda states: jax.tree.map(lambda *x: jax.numpy.stack(x), *states))(
                states
            )
    return strongly_typed(fresh if state is None else state._replace(rng_key=rng_key))


def _shapes(mcmc: Any, variables: Any) -> dict[str, tuple[int, ...]]:
    """In one chain."""
    first_axis = int(mcmc.num_chains > 1)
    return {name: leaf.shape[first_axis:] for name, leaf in named_leaves(variables).items()}


def _labels(sites: Mapping[str, Site], idata_kwargs: Mapping[str, Any]) -> dict[str, Labels]:
    coords, dims = idata_kwargs.get("coords") or {}, idata_kwargs.get("dims") or {}
    axes = {name: site.axes for name, site in sites.items()} | dims
    return {name: list(map(coords.get, own)) for name, own in axes.items()}


def _chunk_function(
    mcmc: Any,
    extra_fields: Sequence[str],
    quantities: Sequence[str],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Advance:
    """Compiles once, which repeated calls of `mcmc.run` do not."""
    kernel = mcmc.sampler
    vectorized = mcmc.chain_method == "vectorized" and mcmc.num_chains > 1
    constrain = mcmc.postprocess_fn or kernel.postprocess_fn(args, kwargs)
    constrain = jax.vmap(constrain) if vectorized else constrain
    fields = [field for field in (*kernel.default_fields, *extra_fields) if field[0] != "~"]
    left_out = [field.removeprefix("~z.") for field in extra_fields if field[0] == "~"]

    def draw(state: Any, steps: Any) -> tuple[Any, Chunk]:
        state = jax.lax.fori_loop(
            0, steps, lambda _, state: kernel.sample(state, args, kwargs), state
        )
        kept = {field: numpyro.util.nested_attrgetter(field)(state) for field in fields}
        kept["z"] = constrain(state.z)
        sites = named_leaves(kept["z"])
        if left_out:
            kept["z"] = {site: value for site, value in kept["z"].items() if site not in left_out}
        block = _scored_block(state)
        score = jax.tree.map(lambda leaf: -leaf, block.z_grad)  # Of the potential energy.
        divergent = getattr(block, "diverging", None)
        values = [sites[site] for site in quantities]
        return state, Chunk(block.z, score, -block.potential_energy, divergent, kept, values)

    def chunk(state: Any, steps: Any) -> Any:
        state, draws = jax.lax.scan(draw, state, steps)
        return strongly_typed(state), draws

    def with_chain_axis_first(state: Any, steps: Any) -> tuple[Any, Chunk]:
        state, draws = chunk(state, steps)
        return state, jax.tree.map(lambda x: x.swapaxes(0, 1) if vectorized else x[None], draws)

    def in_turns(states: Any, steps: Any) -> Any:
        return jax.lax.map(lambda state: chunk(state, steps), states)

    advance: Advance
    if vectorized or mcmc.num_chains == 1:
        advance = jax.jit(with_chain_axis_first)
    elif mcmc.chain_method == "sequential":
        advance = jax.jit(in_turns)
    else:
        over_chains = jax.pmap if mcmc.chain_method == "parallel" else mcmc.chain_method
        mapped = over_chains(jax.jit(lambda both: chunk(*both)))
        return lambda states, steps: mapped((states, np.tile(steps, (mcmc.num_chains, 1))))
    return advance
