"""Names for unconstrained coordinates, in the words of the user's model."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

# What takes a variable to unconstrained space. "each" is any other map of single elements.
Transform = Literal["none", "log", "logit", "each", "joint"]
# For each axis of a variable: its coordinate's values, or None.
Labels = Sequence[Iterable[Any] | None]

_FORMS = {"none": "{}", "log": "log({})", "logit": "logit({})", "each": "unconstrained {}"}
# In bytes. A server takes names of 256.
_LONGEST_LABEL = 50
_PYMC_TRANSFORMS: dict[str, Transform] = {
    "": "none",
    "log": "log",
    "logodds": "logit",
    "interval": "each",
    "log_exp_m1": "each",
    "circular": "each",
}


def transformed(element: str, transform: Transform) -> str:
    return _FORMS[transform].format(element)


def joint_names(variable: str, count: int, first: int = 0) -> list[str]:
    return [f"unconstrained coordinate {first + index} of {variable}" for index in range(count)]


def coordinate_names(
    variable: str,
    shape: Sequence[int],
    transform: Transform = "none",
    labels: Labels = (),
    first: int = 0,
) -> list[str]:
    """For the unconstrained `shape`, in C order and as ArviZ would: `tau`, `log(sd[gold, 1])`."""
    if not shape:
        return [transformed(variable, "each" if transform == "joint" else transform)]
    if transform == "joint":
        return joint_names(variable, math.prod(shape), first)
    labels = labels if len(labels) == len(shape) else [None] * len(shape)
    axes = [_axis_labels(*axis, first) for axis in zip(shape, labels, strict=True)]
    return [
        transformed(f"{variable}[{', '.join(index)}]", transform)
        for index in itertools.product(*axes)
    ]


def _axis_labels(length: int, values: Iterable[Any] | None, first: int) -> list[str]:
    """Indices, unless the values tell the elements apart in a few words."""
    if isinstance(values, range) and len(values) == length:
        return list(map(str, values))
    if values is not None:
        import pandas

        labels = list(map(str, pandas.Index(list(values), tupleize_cols=False).astype(str)))
        if len(set(labels)) == len(labels) == length and all(
            len(label.encode(errors="replace")) <= _LONGEST_LABEL for label in labels
        ):
            return labels
    return [str(first + index) for index in range(length)]


def pymc_transform(variable: str, value_variable: str) -> Transform:
    """PyMC calls the unconstrained value of `sigma` `sigma_log__`."""
    return _PYMC_TRANSFORMS.get(value_variable.removeprefix(variable).strip("_"), "joint")


def is_pymc_angle(value_variable: str) -> bool:
    return value_variable.endswith("_circular__")
