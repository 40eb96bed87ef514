"""Checks a wheel's size, notices and tag: contents.py WHEEL"""

import importlib.resources
import io
import json
import re
import sys
import zipfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

wheel = Path(sys.argv[1])
archive = zipfile.ZipFile(wheel)
names = archive.namelist()
megabytes = wheel.stat().st_size / 1e6


def check_notices():
    (notices,) = (archive.read(name).decode() for name in names if name.endswith("/NOTICES.txt"))
    for work in ("libgrpc", "gnutls", "libstdcxx", "eigen", "rapidjson", "nanobind", "dygraphs"):
        assert re.search(rf"(?m)^{work}\b", notices), work
        assert [name for name in names if re.search(f"/licenses/(.*/)?{work}/", name)], work


def check_needs(name, elf):
    """By auditwheel's rules. Its own verdict counts a bundled libstdc++ as the system's."""
    tag, machine = re.search(r"(manylinux_2_\d+)_(\w+)\.whl", wheel.name).groups()
    rules = importlib.resources.files("auditwheel") / "policy" / "manylinux-policy.json"
    (policy,) = (each for each in json.loads(rules.read_text()) if each["name"] == tag)
    bundled = {Path(each).name for each in names}

    for needed in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED"):
        known = needed.needed in bundled or needed.needed in policy["lib_whitelist"]
        assert known or needed.needed.startswith("ld-linux"), (name, needed.needed)
    needs = elf.get_section_by_name(".gnu.version_r")
    for library, versions in needs.iter_versions() if needs else ():
        for version in versions if library.name not in bundled else ():
            family, _, number = version.name.partition("_")
            assert number in policy["symbol_versions"][machine][family], (name, version.name)


assert megabytes <= 40, megabytes
assert len([name for name in names if re.fullmatch(r"ksdmon/_core\..*so", name)]) == 2
check_notices()
binaries = {name: data for name in names if (data := archive.read(name)).startswith(b"\x7fELF")}
for name, data in binaries.items():
    check_needs(name, ELFFile(io.BytesIO(data)))
    assert b"/conda/ssl" not in data, f"{name} reads OpenSSL's files from the builder's folder"
print(f"{wheel.name}: {megabytes:.1f} MB, and its {len(binaries)} binaries keep to its tag")
