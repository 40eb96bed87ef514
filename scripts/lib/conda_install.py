"""Installs conda-forge packages where there is no conda client: PREFIX CACHE PACKAGE..."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: str, cache: str, *packages: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, cache_dir=Path(cache), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.
