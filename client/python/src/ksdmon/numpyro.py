"""NumPyro's `MCMC.run`, stopped at the monitor's verdict."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import arviz
import jax
from numpyro.infer import HMC, BarkerMH
from numpyro.util import is_prng_key, nested_attrgetter
from tqdm.auto import tqdm

from ksdmon._adapters.jax_chunks import Chunk, named_leaves, sample_chunks, strongly_typed
from ksdmon._adapters.monitoring import conclude, many_chains_allowed, scalar_names
from ksdmon._client import Client
from ksdmon._link import start_early
from ksdmon._run import Run
from ksdmon._settings import Settings

__all__ = ["sample"]

_CHUNK_DRAWS = 64


def sample(
    mcmc: Any,
    rng_key: Any,
    *args: Any,
    extra_fields: Sequence[str] = (),
    init_params: Any = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    **kwargs: Any,
) -> Any:
    """Does what `mcmc.run(rng_key, *args, **kwargs)` does until the verdict; returns InferenceData.

    `mcmc.num_samples` is the most that a chain makes. Afterwards `mcmc.get_samples()` and
    `mcmc.print_summary()` work as usual. `name`, `settings` and `server` are as for `ksdmon.Run`.
    Raises ValueError, before sampling, unless the kernel is NUTS, HMC or BarkerMH.
    """
    if not isinstance(mcmc.sampler, HMC | BarkerMH):
        raise ValueError(
            f"ksdmon cannot monitor {type(mcmc.sampler).__name__}: it needs the score of every "
            "variable, so none may be discrete, and the kernel must be NUTS, HMC or BarkerMH"
        )
    start_early()
    names = _names(mcmc, init_params, args, kwargs)
    with Run(
        name, parameter_names=names, chains=mcmc.num_chains, settings=settings, server=server
    ) as run:
        state = _warm_up(mcmc, rng_key, init_params, args, kwargs)
        advance = _chunk_function(mcmc, extra_fields, args, kwargs)
        draws = mcmc.num_samples // mcmc.thinning
        with tqdm(total=draws, desc="sample", disable=not mcmc.progress_bar) as progress:
            state, fields = sample_chunks(run, advance, state, draws, progress.update)
        mcmc._last_state, mcmc._states, mcmc._states_flat = state, fields, None

        shortened = copy.copy(mcmc)  # ArviZ takes the length from num_samples.
        shortened.num_samples = jax.tree.leaves(fields)[0].shape[1] * mcmc.thinning
        with many_chains_allowed():
            return conclude(run, arviz.from_numpyro(shortened))


def _names(mcmc: Any, init_params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[str]:
    if mcmc.post_warmup_state is not None:
        init_params = mcmc.post_warmup_state.z
    if init_params is not None and mcmc.num_chains > 1:
        init_params = jax.tree.map(lambda leaf: leaf[0], init_params)
    kernel = copy.copy(mcmc.sampler)  # Tracing would leave the original unusable.
    position = jax.eval_shape(
        lambda key: kernel.init(key, mcmc.num_warmup, init_params, args, kwargs).z,
        jax.random.key(0),
    )
    return scalar_names({name: leaf.shape for name, leaf in named_leaves(position).items()})


def _warm_up(
    mcmc: Any, rng_key: Any, init_params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if (state := mcmc.post_warmup_state) is not None:
        mcmc._args, mcmc._kwargs = args, kwargs
        if mcmc.num_chains > 1 and is_prng_key(rng_key):
            rng_key = jax.random.split(rng_key, mcmc.num_chains)
        return state._replace(rng_key=rng_key)
    mcmc.warmup(rng_key, *args, init_params=init_params, **kwargs)
    mcmc.post_warmup_state = None  # As after run(): the next call may bring other data.
    return mcmc.last_state


def _chunk_function(
    mcmc: Any, extra_fields: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Callable[[Any], tuple[Any, Chunk]]:
    """Compiles once, which repeated calls of `mcmc.run` do not."""
    kernel = mcmc.sampler
    vectorized = mcmc.chain_method == "vectorized" and mcmc.num_chains > 1
    constrain = mcmc.postprocess_fn or kernel.postprocess_fn(args, kwargs)
    constrain = jax.vmap(constrain) if vectorized else constrain
    fields = [field for field in (*kernel.default_fields, *extra_fields) if field[0] != "~"]
    left_out = [field.removeprefix("~z.") for field in extra_fields if field[0] == "~"]

    def draw(state: Any, _: None) -> tuple[Any, Chunk]:
        state = jax.lax.fori_loop(
            0, mcmc.thinning, lambda _, state: kernel.sample(state, args, kwargs), state
        )
        kept = {field: nested_attrgetter(field)(state) for field in fields}
        kept["z"] = constrain(state.z)
        if left_out:
            kept["z"] = {site: value for site, value in kept["z"].items() if site not in left_out}
        score = jax.tree.map(lambda leaf: -leaf, state.z_grad)  # Of the potential energy.
        return state, Chunk(state.z, score, getattr(state, "diverging", None), kept)

    def chunk(state: Any) -> Any:
        state, draws = jax.lax.scan(draw, state, length=_CHUNK_DRAWS)
        return strongly_typed(state), draws

    def with_chain_axis_first(state: Any) -> tuple[Any, Chunk]:
        state, draws = chunk(state)
        return state, jax.tree.map(lambda x: x.swapaxes(0, 1) if vectorized else x[None], draws)

    advance: Callable[[Any], tuple[Any, Chunk]]
    if vectorized or mcmc.num_chains == 1:
        advance = jax.jit(with_chain_axis_first)
    elif mcmc.chain_method == "sequential":  # The chains take turns, a chunk at a time.
        advance = jax.jit(lambda states: jax.lax.map(chunk, states))
    elif mcmc.chain_method == "parallel":
        advance = jax.pmap(chunk)
    else:
        advance = mcmc.chain_method(jax.jit(chunk))
    return advance
