"""Other implementations of the plain IMQ KSD, for draws scored against a standard normal.

As a program, it times them on one core, in the precision of a file of draws, and prints JSON. Each
gets a sample that fits the cache and the best of several block sizes, and its compilation is left
out.
"""

import contextlib
import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Ways to compute the KSD, each with the number of pairs that it evaluates.
Variants = Iterator[tuple[Callable[[], float], int]]


def stein_thinning(x: Array) -> Variants:
    from stein_thinning.kernel import make_imq
    from stein_thinning.stein import ksd

    kernel = make_imq(x, "id")
    s = -x
    n = len(x)
    yield lambda: float(ksd(lambda i, j: kernel(x[i], x[j], s[i], s[j]), n)[-1]), n * (n + 1) // 2


def coreax(x: Array) -> Variants:
    import jax
    from coreax.kernels import PCIMQKernel, SteinKernel

    kernel = SteinKernel(PCIMQKernel(length_scale=0.5**0.5), lambda point: -point)
    for block in (32, 128, 512):
        mean = jax.jit(lambda a, block=block: kernel.compute_mean(a, a, block_size=block))
        yield lambda mean=mean: float(mean(x)) ** 0.5, len(x) ** 2


def goodpoints(x: Array) -> Variants:
    from goodpoints.jax.kernel.precond_stein import PrecondSteinKernel
    from goodpoints.jax.kernel.scalar import imq
    from goodpoints.jax.mmd import compute_mmd

    kernel = PrecondSteinKernel(imq, np.eye(x.shape[1], dtype=x.dtype), 1.0)
    points = kernel.prepare_input(x, -x)
    for block in (8, 32, 128):
        square = functools.partial(compute_mmd, kernel, points, batch_size=block)
        yield lambda square=square: float(square()) ** 0.5, len(x) ** 2


def blocked_numpy(x: Array) -> Variants:
    """Three matrix products for each block, with the sums of squares folded into them."""
    n, d = x.shape
    s = -x
    ones = np.ones((n, 1), x.dtype)
    norms = (x * x).sum(axis=1, keepdims=True)
    aligned = (x * s).sum(axis=1, keepdims=True)
    distance = np.hstack([-2 * x, norms + 1, ones]), np.hstack([x, ones, norms])
    cross = np.hstack([-s, -x, aligned + d - 3, ones]), np.hstack([x, s, ones, aligned])

    def ksd(block: int) -> float:
        total = 0.0
        for i in (slice(first, first + block) for first in range(0, n, block)):
            for j in (slice(first, first + block) for first in range(0, n, block)):
                inverse = 1 / (distance[0][i] @ distance[1][j].T)
                terms = cross[0][i] @ cross[1][j].T
                terms += 3 * inverse
                terms *= inverse
                terms += s[i] @ s[j].T
                total += float(np.vdot(terms, np.sqrt(inverse, out=inverse)))
        return float(total**0.5 / n)

    for block in (64, 128, 256, 512):
        yield lambda block=block: ksd(block), n**2


PEERS = {
    "stein-thinning": stein_thinning,
    "coreax": coreax,
    "goodpoints": goodpoints,
    "blocked numpy": blocked_numpy,
}


def fastest(variants: Variants) -> dict[str, Any]:
    results = []
    for compute, pairs in variants:
        value = compute()
        deadline = time.perf_counter() + 0.3
        while (start := time.perf_counter()) < deadline:
            compute()
            results.append({"ns": 1e9 * (time.perf_counter() - start) / pairs, "ksd": value})
    return min(results, key=lambda result: result["ns"])


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    draws = np.load(sys.argv[1])
    os.environ["JAX_ENABLE_X64"] = str(int(draws.dtype == np.float64))
    from threadpoolctl import threadpool_limits

    # Some of them print as they load.
    with threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
        timings = {name: fastest(peer(draws)) for name, peer in PEERS.items()}
    print(json.dumps(timings))
