"""The compiled core, which only the full wheel has."""

import importlib
from typing import Any


def require() -> Any:
    """The extension module. Raises ImportError, which says what to install, if it is absent."""
    try:
        return importlib.import_module("ksdmon._core")
    except ModuleNotFoundError:
        raise ImportError(
            "computing in this process needs the full ksdmon wheel, and this is the client alone. "
            "In ksdmon's repository run scripts/wheel, then `pip uninstall ksdmon` and "
            "`pip install dist/ksdmon-*.whl`"
        ) from None
