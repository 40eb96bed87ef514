"""Debian's real Prometheus, as a child process."""

import contextlib
import json
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.polling import poll_until
from support.programs import PATIENCE, clean_environment


def free_port() -> int:
    """For programs that cannot be given port 0."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Prometheus:
    def __init__(self, address: str) -> None:
        self.address = address

    def query(self, expression: str) -> list[Any]:
        """The series of an instant query; none while Prometheus is starting."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with opener.open(url, timeout=PATIENCE) as response:
                return list(json.load(response)["data"]["result"])
        except urllib.error.HTTPError as error:
            assert error.code == 503, f"{expression}: {error.read().decode()}"
        except OSError:
            pass
        return []

    def wait_for(self, expression: str) -> list[Any]:
        return poll_until(lambda: self.query(expression), f"data from {expression}")


@contextlib.contextmanager
def running_prometheus(config_file: Path) -> Iterator[Prometheus]:
    """Its data and its log go beside the configuration."""
    address = f"127.0.0.1:{free_port()}"
    command = [
        *("prometheus", f"--config.file={config_file}", f"--web.listen-address={address}"),
        f"--storage.tsdb.path={config_file.parent / 'tsdb'}",
    ]
    with (
        (config_file.parent / "prometheus.log").open("w") as log,
        subprocess.Popen(command, stderr=log, env=clean_environment()) as process,
    ):
        try:
            yield Prometheus(address)
        finally:
            process.kill()
