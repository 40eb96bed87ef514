"""Installs one conda-forge package into a prefix, where there is no micromamba."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, package: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.
