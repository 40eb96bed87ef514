"""BlackJAX's Pathfinder on a density that is normal in `level`, and skewed in `log_rate`."""

from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import ksdmon.blackjax

SHAPE = 4.0  # Of the rate's gamma distribution.


def log_density(position: Any) -> Any:
    log_rate = position["log_rate"]
    return SHAPE * log_rate - jnp.exp(log_rate) - 2 * (position["level"] - 1) ** 2


def main() -> tuple[Any, ksdmon.Report]:
    start = {"level": 0.0, "log_rate": 0.0}
    state, _ = blackjax.vi.pathfinder.approximate(jax.random.key(1), log_density, start)
    draws, _ = blackjax.vi.pathfinder.sample(jax.random.key(2), state, 4000)
    return draws, ksdmon.blackjax.check(draws, log_density)


if __name__ == "__main__":
    print(main()[1])
