import pytest
import tomllib
from packaging.requirements import Requirement
from python.helpers import PACKAGE
from support import ROOT


@pytest.mark.parametrize("pinned", ["python.txt", "python-newest.txt"])
def test_no_extra_would_replace_a_tested_or_newer_release(pinned):
    lines = (ROOT / "scripts" / "packages" / pinned).read_text().splitlines()
    versions = dict(line.split("==") for line in lines if "==" in line)
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    for extra in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, extra):
            assert all(bound.operator == ">=" for bound in requirement.specifier), requirement
            assert not requirement.specifier or versions[requirement.name] in requirement.specifier
