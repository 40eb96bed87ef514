"""The prior of BlackJAX's `mgrad_gaussian`, whose state has the likelihood alone."""

import inspect
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree


def with_prior(algorithm: Any) -> Callable[[Any], Any]:
    """From a state to one with the posterior's log density and score."""
    try:
        enclosed = _enclosed(algorithm.step)
        kernel = _enclosed(enclosed["kernel"])
        axes, variances = np.asarray(kernel["U_t"]), np.asarray(kernel["Gamma"])
        likelihood = enclosed["logdensity_fn"]
    except (KeyError, TypeError):
        raise ValueError(
            "ksdmon cannot monitor this mgrad_gaussian: its state lacks the prior, and its "
            "covariance cannot be found. Pass what blackjax.mgrad_gaussian(...) returns, or give "
            "the finished draws and the whole log density to ksdmon.blackjax.check"
        ) from None
    if not variances.min() > np.finfo(variances.dtype).eps * variances.max():
        raise ValueError(
            "ksdmon cannot monitor mgrad_gaussian with a singular covariance, which has no "
            "density: add a little to its diagonal"
        )
    constant = -np.log(2 * np.pi * variances).sum() / 2
    # BlackJAX moves the prior's mean into the likelihood, as a linear term without its constant.
    if getattr(likelihood, "__name__", "") == "shifted_logdensity_fn":
        constant -= variances @ (axes @ np.asarray(_enclosed(likelihood)["shift"])) ** 2 / 2

    def complete(state: Any) -> Any:
        pull = state.U_x / variances
        prior_score = ravel_pytree(state.position)[1](-axes.T @ pull)
        return state._replace(
            logdensity=state.logdensity + constant - state.U_x @ pull / 2,
            logdensity_grad=jax.tree.map(jnp.add, state.logdensity_grad, prior_score),
        )

    return complete


def _enclosed(function: Any) -> Any:
    return inspect.getclosurevars(function).nonlocals
