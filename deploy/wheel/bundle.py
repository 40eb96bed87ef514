"""Makes a wheel that was built against conda-forge's libraries stand alone.

Usage: bundle.py WHEEL CONDA_PREFIX BUILD_DIR OUTPUT_DIR

auditwheel cannot do this, for it never bundles libstdc++, and gRPC needs a newer one than old
systems have. So the programs get their own. The extension has its C++ library linked in.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from conda_packages import Package, owners_of_files
from notices import write_notices

PLATFORM = f"manylinux_2_28_{platform.machine()}"
GLIBC = ("ld-linux", "libc.so", "libdl.so", "libm.so", "libpthread.so", "libresolv.so", "librt.so")
# Every system has these, and the extension shares them with the rest of its process.
SHARED_WITH_PYTHON = ("libgcc_s.so", "libstdc++.so", "libz.so")


def run(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def bundle(
    users: Collection[Path], folder: Path, system: tuple[str, ...], owners: dict[Path, Package]
) -> set[Package]:
    """Copies into `folder` all that `users` load but `system`, and returns whose that is."""
    folder.mkdir()
    bundled = set()
    pending = list(users)
    while pending:
        user = pending.pop()
        for name in run("patchelf", "--print-needed", user).split():
            # Highway takes a conversion of half floats from a libgcc that old systems lack.
            needs_newer = user.name.startswith("libhwy") and name.startswith("libgcc_s")
            if name.startswith(system) and not needs_newer:
                continue
            # The loader takes any library of the same name that the process has already.
            private = folder / name.replace(".so", f"-{folder.name.replace('.', '-')}.so", 1)
            if not private.exists():
                package = owners[Path("lib", name)]
                bundled.add(package)
                shutil.copyfile(package.original(Path("lib", name)), private)
                run("strip", "--strip-unneeded", private)
                run("patchelf", "--set-soname", private.name, private)
                pending.append(private)
            run("patchelf", "--replace-needed", name, private.name, user)
        rpath = f"$ORIGIN/{os.path.relpath(folder, user.parent)}"
        run("patchelf", "--force-rpath", "--set-rpath", rpath, user)
    return bundled


def included(build_dir: Path, prefix: Path, owners: dict[Path, Package]) -> set[Package]:
    """The packages whose headers the compiler read."""
    lines = set(run("ninja", "-C", build_dir, "-t", "deps").splitlines())
    paths = ((build_dir / line.strip()).resolve() for line in lines if line.startswith(" "))
    headers = (path for path in paths if path.is_relative_to(prefix / "include"))
    return {owners[header.relative_to(prefix)] for header in headers}


def main(wheel: Path, prefix: Path, build_dir: Path, output: Path) -> None:
    owners = owners_of_files(prefix)
    with tempfile.TemporaryDirectory() as scratch:
        run("wheel", "unpack", wheel, "--dest", scratch)
        (tree,) = Path(scratch).iterdir()
        programs, modules = list(tree.glob("ksdmon/bin/*")), list(tree.glob("ksdmon/*.so"))
        packages = bundle(programs, tree / "ksdmon.programs", GLIBC, owners)
        packages |= bundle(modules, tree / "ksdmon.libs", GLIBC + SHARED_WITH_PYTHON, owners)
        (dist_info,) = tree.glob("*.dist-info")
        write_notices(dist_info, packages | included(build_dir, prefix, owners))

        run("wheel", "pack", tree, "--dest-dir", scratch)
        (packed,) = Path(scratch).glob("*.whl")
        tagged = run("wheel", "tags", "--abi-tag=abi3", f"--platform-tag={PLATFORM}", packed)
        print(shutil.move(Path(scratch, tagged.strip()), output))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
