"""Names for a Stan model's unconstrained coordinates.

Stan tells neither a variable's type nor, for arrays of vectors, the true order of its coordinates.
Both show in a few draws that are known in both spaces.
"""

import collections
import re
from collections.abc import Mapping, Sequence

import numpy as np

from ksdmon._adapters.finished import Array
from ksdmon._adapters.names import Transform, joint_names, transformed

# Two unrelated coordinates of this many draws are all but never in the same order.
NAMING_DRAWS = 40


def variable_of(column: str) -> str:
    return re.split("[.:]", column, maxsplit=1)[0]


def element_name(column: str) -> str:
    """`theta.1.2` is `theta[1, 2]`."""
    return re.sub(r"(\.\d+)+", lambda run: f"[{run[0][1:].replace('.', ', ')}]", column).replace(
        ":", "."
    )


def stan_names(
    columns: Sequence[str], positions: Array, elements: Mapping[str, Mapping[str, Array]]
) -> list[str]:
    """`columns` are Stan's for `positions`. `elements` has each variable's values by their name."""
    names: list[str] = []
    for variable, count in collections.Counter(map(variable_of, columns)).items():
        block = positions[:, len(names) : len(names) + count]
        names += _elementwise(block, elements[variable]) or joint_names(variable, count, first=1)
    return names


def _elementwise(block: Array, elements: Mapping[str, Array]) -> list[str]:
    """Empty unless each coordinate is a monotone function of one element."""
    if len(elements) != block.shape[1]:
        return []
    by_order = collections.defaultdict(list)
    for element, values in elements.items():
        by_order[_order(values)].append(element)
        by_order[_order(-values)].append(element)
    unnamed = dict(elements)
    names = []
    for coordinate in block.T:
        candidates = {
            element: _transform(elements[element], coordinate)
            for element in by_order[_order(coordinate)]
            if element in unnamed
        }
        if not candidates:
            return []
        element = min(candidates, key=lambda element: candidates[element] == "each")
        del unnamed[element]
        names.append(transformed(element, candidates[element]))
    return names


def _order(values: Array) -> bytes:
    return np.argsort(values, kind="stable").tobytes()


def _transform(values: Array, coordinate: Array) -> Transform:
    with np.errstate(all="ignore"):
        guesses: dict[Transform, Array] = {
            "none": coordinate,
            "log": np.exp(coordinate),
            "logit": 1 / (1 + np.exp(-coordinate)),
        }
    fits = (kind for kind in guesses if np.allclose(guesses[kind], values, rtol=1e-12, atol=1e-250))
    return next(fits, "each")
