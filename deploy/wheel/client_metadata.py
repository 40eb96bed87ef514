"""Gives the root pyproject.toml what it shares with the client's, so that each fact stands once."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomllib

CLIENT = Path(__file__).parents[2] / "client" / "python"
SHARED = ("requires-python", "classifiers", "dependencies", "optional-dependencies")


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, Any]:
    client = tomllib.loads((CLIENT / "pyproject.toml").read_text())
    source = (CLIENT / client["tool"]["hatch"]["version"]["path"]).read_text()
    (version,) = re.findall(r'(?m)^__version__ = "(.+)"$', source)
    return {"version": version} | {field: client["project"][field] for field in SHARED}
