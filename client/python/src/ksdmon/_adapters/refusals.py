"""What an adapter checks before it samples."""

import importlib
import importlib.metadata
import inspect
from collections.abc import Mapping
from typing import Any


def refuse_options(options: Mapping[str, Any], usual: Mapping[str, Any], why: str) -> None:
    for option, value in usual.items():
        if options.get(option, value) != value:
            raise ValueError(f"ksdmon cannot sample with {option}={options[option]!r}: {why}")


def missing_hook(package: str, hook: str) -> ValueError:
    return ValueError(
        f"ksdmon cannot follow {package} {importlib.metadata.version(package)}, which has no "
        f"{hook}. Upgrade ksdmon, or install a version of {package} that its docs/samplers.md lists"
    )


def require_hooks(module: str, *hooks: str) -> None:
    """Any version of a sampler is tried, if it has what the adapter reaches into.

    A hook is `name`, `Class.name`, or `function(name, ...)` for names that it takes or uses.
    """
    package = module.partition(".")[0]
    for hook in hooks:
        path, _, names = hook.rstrip(")").partition("(")
        try:
            found: Any = importlib.import_module(module)
            for part in path.split("."):
                found = getattr(found, part)
        except (ImportError, AttributeError):
            raise missing_hook(package, f"{module}.{path}") from None
        for name in filter(None, names.split(", ")):
            code = getattr(inspect.unwrap(found), "__code__", None)
            if code is None or name not in code.co_varnames + code.co_names + code.co_cellvars:
                raise missing_hook(package, f"{name} in {module}.{path}")
