"""Checks a wheel's size, notices and tag: contents.py WHEEL"""

import email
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

    dual = "GPL-2.0-or-later OR LGPL-3.0-or-later"
    for work, licence in {"libidn2": dual, "libunistring": dual, "p11-kit": "BSD-3-Clause"}.items():
        assert re.search(rf"(?m)^{work} .*: {licence},", notices), work
    texts = {
        name.partition(".dist-info/licenses/")[2]: " ".join(archive.read(name).decode().split())
        for name in names
        if ".dist-info/licenses/" in name and not name.endswith("/")
    }
    gpl = "GNU GENERAL PUBLIC LICENSE Version"
    lgpl = "GNU LESSER GENERAL PUBLIC LICENSE Version"
    for works, headings in {
        ("gmp", "libidn2", "libunistring", "nettle"): (f"{gpl} 2,", f"{gpl} 3,", f"{lgpl} 3,"),
        ("gnutls", "libmicrohttpd", "libtasn1"): (f"{lgpl} 2.1,",),
        ("libgcc", "libstdcxx"): (f"{gpl} 3,", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("utf8_range",): ("Yibo Cai", "Permission is hereby granted"),
    }.items():
        for work in works:
            own = "".join(text for name, text in texts.items() if name.startswith(f"{work}/"))
            assert all(heading in own for heading in headings), work

    (metadata,) = (name for name in names if name.endswith(".dist-info/METADATA"))
    fields = email.message_from_bytes(archive.read(metadata))
    assert sorted(fields.get_all("License-File")) == sorted(texts)
    assert fields["License"] is fields["License-Expression"] is None
    assert fields["Requires-Dist"] and fields.get_payload().startswith("# ksdmon")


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
