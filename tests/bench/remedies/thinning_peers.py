"""Other implementations of greedy Stein thinning with the plain IMQ kernel, in double precision.

As a program, it takes a file of draws, scored against a standard normal, and how many to pick. It
prints each one's picks and its least CPU seconds as JSON. Compilation is left out.
"""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def stein_thinning(x: Array, keep: int) -> Callable[[], Any]:
    from stein_thinning.thinning import thin

    return lambda: thin(x, -x, keep, standardize=False, preconditioner="id")


def goodpoints(x: Array, keep: int) -> Callable[[], Any]:
    from goodpoints.jax.kernel.precond_stein import PrecondSteinKernel
    from goodpoints.jax.kernel.scalar import imq
    from goodpoints.jax.st import stein_thin

    kernel = PrecondSteinKernel(imq, np.eye(x.shape[1]), 1.0)
    return lambda: stein_thin(kernel, kernel.prepare_input(x, -x), keep)[1]


def timed(pick: Callable[[], Any]) -> dict[str, Any]:
    seconds = []
    for _ in range(2):
        start = time.process_time()
        picks = np.asarray(pick()).tolist()
        seconds.append(time.process_time() - start)
    return {"seconds": min(seconds), "picks": picks}


if __name__ == "__main__":
    os.environ["JAX_ENABLE_X64"] = "1"
    given = np.load(sys.argv[1]), int(sys.argv[2])
    with contextlib.redirect_stdout(sys.stderr):  # Some of them print as they load.
        peers = {"stein-thinning": stein_thinning(*given), "goodpoints": goodpoints(*given)}
        results = {name: timed(pick) for name, pick in peers.items()}
    print(json.dumps(results))
