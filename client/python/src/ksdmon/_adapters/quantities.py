"""Which of a model's variables go with each draw as quantities."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.names import Labels, coordinate_names
from ksdmon._settings import Settings

_MOST_LISTED = 20


def chosen_variables(
    asked: Iterable[str],
    settings: Settings | None,
    available: Collection[str],
    parameter_names: Iterable[str],
    unscored: Iterable[str] = (),
) -> list[str]:
    """Those `asked` for, those that `target_mcse` names, and those sampled without scores."""
    if isinstance(asked, str) or callable(asked) or isinstance(asked, Mapping):
        raise TypeError("quantities must be a list of the names of the model's variables")
    chosen = list(asked)
    for variable in chosen:
        if variable not in available:
            listed = ", ".join(list(available)[:_MOST_LISTED])
            raise ValueError(
                f"quantities has {variable!r}, which is not among the model's variables: {listed}"
                + ", ..." * (len(available) > _MOST_LISTED)
            )
    as_sampled = {name.partition("[")[0] for name in parameter_names}
    for target in settings.target_mcse if settings else ():
        for variable in (target, target.rpartition(":")[0], target.partition("[")[0]):
            if variable in available and variable not in as_sampled:
                chosen.append(variable)
    return list(dict.fromkeys([*chosen, *unscored]))


def element_names(
    shapes: Mapping[str, Sequence[int]], labels: Mapping[str, Labels], first: int = 0
) -> list[str]:
    return [
        name
        for variable, shape in shapes.items()
        for name in coordinate_names(variable, shape, "none", labels.get(variable, ()), first)
    ]


def joined_values(values: Iterable[Any]) -> NDArray[np.float64]:
    """One draw's variables, in the order of `element_names`."""
    return np.concatenate([np.empty(0), *values], axis=None, dtype=float)


def checked_values(values: Any) -> dict[str, Any]:
    """What the user's function of a position returned."""
    if not isinstance(values, Mapping):
        raise TypeError(
            f"quantities must return a dict of values by name, not a {type(values).__name__}"
        )
    return {str(name): value for name, value in values.items()}


def require_function(quantities: Any) -> None:
    if not (quantities is None or callable(quantities)):
        raise TypeError("quantities must be a function from a position to a dict of values by name")


def conditional(settings: Settings | None, unscored: Collection[str]) -> Settings | None:
    """The settings of a run whose scores are given the `unscored` variables."""
    return replace(settings or Settings(), conditional_scores=True) if unscored else settings


def require_continuous(continuous: Collection[Any], unscored: Collection[str]) -> None:
    if unscored and not continuous:
        raise ValueError(
            f"ksdmon needs scores, and the model has only discrete variables: {', '.join(unscored)}"
        )
