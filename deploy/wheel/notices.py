"""The notices of other people's work in the wheel."""

import importlib.metadata
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from conda_packages import Package

PREAMBLE = """\
This wheel holds the work below. The licences' texts are in the folders beside this file. Each
covers that work alone, and none is a licence for ksdmon itself.

The libraries in ksdmon.programs/ and ksdmon.libs/ are conda-forge's builds, changed only in their
names, search paths and symbol tables. They are shared libraries, which you may replace with your
own. Each build's package on conda-forge has its recipe, which names its source and patches.

"""
PUBLIC_DOMAIN = "blessing"  # SQLite's, which has no text to pass on.

# Where conda-forge's record differs from what the library's own headers say.
_GNU_DUAL = "GPL-2.0-or-later OR LGPL-3.0-or-later"
_GCC = "GPL-3.0-or-later WITH GCC-exception-3.1"
CORRECTED = {
    "libgcc": _GCC,
    "libidn2": _GNU_DUAL,
    "libmicrohttpd": "LGPL-2.1-or-later",
    "libstdcxx": _GCC,
    "libunistring": _GNU_DUAL,
    "p11-kit": "BSD-3-Clause",
}
# Work within a package, which its record does not mention.
_GRPC_PARTS = "https://github.com/grpc/grpc/tree/master/third_party"
PARTS = {
    "libgrpc": [
        f"address_sorting, within libgrpc: BSD-3-Clause, {_GRPC_PARTS}/address_sorting",
        "upb, within libgrpc: BSD-3-Clause, as libprotobuf",
    ],
    "libidn2": ["Unicode's data, within libidn2: https://www.unicode.org/license.txt"],
    "libprotobuf": [
        "utf8_range, within libprotobuf: MIT, https://github.com/protocolbuffers/utf8_range"
    ],
}
_UTF8_RANGE_OWNERS = "Copyright (c) 2019 Yibo Cai\nCopyright 2022 Google LLC\n\n"
_GNU_HEADING = re.compile(r"\s*GNU (LESSER )?GENERAL PUBLIC LICENSE\s+Version (\d)(\.\d)?,")


def write_notices(dist_info: Path, packages: Collection[Package]) -> None:
    folder = dist_info / "licenses"
    texts = {path: path.read_text() for each in sorted(packages) for path in each.licence_files()}
    gnu_texts = {name: text for text in texts.values() if (name := _gnu_licence_in(text))}
    lines = []
    for package in sorted(packages):
        licence = CORRECTED.get(package.name, package.licence)
        own = package.licence_files()
        if not own and licence != PUBLIC_DOMAIN:
            raise SystemExit(f"{package.name} comes without the text of its licence.")
        for path in own:
            target = folder / package.name / path.as_posix().rpartition("/licenses/")[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        # A GNU licence's text is the same for all, so one package supplies what another lacks.
        for name in _gnu_licences_of(licence) - {_gnu_licence_in(texts[path]) for path in own}:
            if name not in gnu_texts:
                raise SystemExit(f"{package.name} needs the text of {name}, and no package has it.")
            (folder / package.name / f"{name}.txt").write_text(gnu_texts[name])
        about = f"{licence}, {package.home()}"
        lines.append(f"{package.name} {package.version} (build {package.build}): {about}")
        lines += PARTS.get(package.name, [])

    lines += [*_write_nanobind(folder / "nanobind"), "dygraphs: MIT, https://dygraphs.com"]
    _write_utf8_range(folder)
    (folder / "NOTICES.txt").write_text(PREAMBLE + "\n".join(lines) + "\n")
    _list_in_metadata(dist_info)


def _gnu_licence_in(text: str) -> str | None:
    if heading := _GNU_HEADING.match(text):
        return f"{'L' if heading[1] else ''}GPL-{heading[2]}{heading[3] or '.0'}"
    return None


def _gnu_licences_of(expression: str) -> set[str]:
    names = set(re.findall(r"\bL?GPL-\d\.\d", expression))
    # The LGPL 3 is only a list of additions to the GPL 3.
    return names | {"GPL-3.0"} if "LGPL-3.0" in names else names


def _list_in_metadata(dist_info: Path) -> None:
    folder, metadata = dist_info / "licenses", dist_info / "METADATA"
    head, _, description = metadata.read_text().partition("\n\n")
    fields = [line for line in head.splitlines() if not line.startswith("License-File:")]
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    fields += [f"License-File: {path.as_posix()}" for path in files]
    metadata.write_text("\n".join([*fields, "", description]))


def _write_utf8_range(folder: Path) -> None:
    """Its package has only Protobuf's own licence. The MIT licence's terms are the same for all."""
    mit = (folder / "server/http/page/dygraphs/LICENSE").read_text()
    (folder / "utf8_range").mkdir()
    terms = mit[mit.index("Permission is hereby granted") :]
    (folder / "utf8_range" / "LICENSE").write_text(_UTF8_RANGE_OWNERS + terms)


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
