"""Two hosts on one machine: network namespaces with a cable between them, and no other network."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.polling import poll_until
from support.tools import require_debian_tools, run_tool


class Host:
    """It has its own name and its own /etc/hosts, and lasts until it is closed."""

    def __init__(self, name: str, address: str, hosts_file: Path) -> None:
        self.name, self.address = name, address
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; read -r end"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout is not None
        assert self._holder.stdout.readline(), "unshare has failed"
        self.pid = self._holder.pid
        # The words before a command that is to run there.
        self.launcher = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--mount"]
        self.write("/proc/sys/kernel/hostname", name)
        self.run("mount", "--bind", hosts_file, "/etc/hosts")

    def run(self, *command: object, **environment: str) -> str:
        return run_tool(*self.launcher, *command, env=environment)

    def write(self, path: str, text: str) -> None:
        self.run("sh", "-c", 'echo "$1" > "$0"', path, text)

    def close(self) -> None:
        self._holder.communicate()


@contextlib.contextmanager
def two_hosts(hosts_file: Path, ipv6: bool = False) -> Iterator[tuple[Host, Host]]:
    """`login` and `node`, whose interface is `cable`."""
    require_debian_tools("ip")
    hosts_file.write_text("127.0.0.1 localhost\n")
    network, mask = ("fd00:77::", ["/64", "nodad"]) if ipv6 else ("10.77.0.", ["/24"])
    with (
        contextlib.closing(Host("login", network + "1", hosts_file)) as login,
        contextlib.closing(Host("node", network + "2", hosts_file)) as node,
    ):
        other_end = ["peer", "name", "cable", "netns", node.pid]
        login.run("ip", "link", "add", "cable", "type", "veth", *other_end)
        for host in (login, node):
            host.run("ip", "link", "set", "lo", "up")
            host.run("ip", "address", "add", host.address + mask[0], "dev", "cable", *mask[1:])
            host.run("ip", "link", "set", "cable", "up")
        poll_until(lambda: "state UP" in login.run("ip", "link", "show", "cable"), "the cable")
        yield login, node
