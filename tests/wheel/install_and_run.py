"""Installs ksdmon into a new environment as a user would, and runs main_job.py there.

Usage: install_and_run.py CMDSTAN_DATA PIP_ARGUMENT...
"""

import platform
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

data, *pip_arguments = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    home = Path(folder)
    venv.create(home, with_pip=True, symlinks=True)
    python = home / "bin" / "python"
    install = ["-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-compile"]
    subprocess.run([python, "-I", *install, *pip_arguments], check=True)
    job = Path(__file__).resolve().with_name("main_job.py")
    subprocess.run(
        [python, "-I", job, Path(data).resolve()], cwd=home, env={"PATH": ""}, check=True
    )
print(f"The main job passes on Python {platform.python_version()},", *platform.libc_ver())
