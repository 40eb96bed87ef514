"""The notices of other people's work in the wheel."""

import importlib.metadata
import shutil
from collections.abc import Collection
from pathlib import Path

from conda_packages import Package

PREAMBLE = """\
This wheel holds the work below. The licences' texts are in the folders beside this file.

The libraries in ksdmon.programs/ and ksdmon.libs/ are conda-forge's builds, changed only in their
names, search paths and symbol tables. They are shared libraries, which you may replace with your
own. Each build's package on conda-forge has its recipe, which names its source and patches.

"""
PUBLIC_DOMAIN = "blessing"  # SQLite's, which has no text to pass on.


def write_notices(folder: Path, packages: Collection[Package]) -> None:
    lines = []
    for package in sorted(packages):
        texts = package.licence_files()
        if not texts and package.licence != PUBLIC_DOMAIN:
            raise SystemExit(f"{package.name} comes without the text of its licence.")
        for text in texts:
            target = folder / package.name / text.as_posix().rpartition("/licenses/")[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, target)
        about = f"{package.licence}, {package.home()}"
        lines.append(f"{package.name} {package.version} (build {package.build}): {about}")

    lines += [*_write_nanobind(folder / "nanobind"), "dygraphs: MIT, https://dygraphs.com"]
    (folder / "NOTICES.txt").write_text(PREAMBLE + "\n".join(lines) + "\n")


def _write_nanobind(folder: Path) -> list[str]:
    nanobind = importlib.metadata.distribution("nanobind")
    folder.mkdir()
    (licence,) = (file for file in nanobind.files or () if file.name == "LICENSE")
    (folder / "LICENSE").write_text(licence.read_text())
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    (folder / "LICENSE.robin-map").write_text(header[: header.index("#ifndef")])
    return [
        f"nanobind {nanobind.version}: BSD-3-Clause, https://github.com/wjakob/nanobind",
        "robin-map, within nanobind: MIT, https://github.com/Tessil/robin-map",
    ]
