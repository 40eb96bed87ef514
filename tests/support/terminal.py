"""A program at a real terminal, seen as a person would see it: tmux draws the screen."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from support.polling import poll_until
from support.programs import clean_environment


class Terminal:
    """When the command ends, the screen shows "[exit STATUS]" and stays."""

    def __init__(
        self,
        directory: Path,
        command: Sequence[str],
        size: tuple[int, int] = (100, 45),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._socket = directory / "tmux"
        self._environment = clean_environment({"LC_ALL": "C.UTF-8", **(environment or {})})
        script = f'trap : INT; {shlex.join(command)}; echo "[exit $?]"; exec sleep 600'
        width, height = map(str, size)
        self._tmux("new-session", "-d", "-x", width, "-y", height, "sh", "-c", script)

    def screen(self) -> str:
        """With whatever has scrolled off the top."""
        return self._tmux("capture-pane", "-p", "-S", "-").rstrip()

    def wait_for(self, text: str) -> str:
        try:
            return poll_until(lambda: screen if text in (screen := self.screen()) else "", text)
        except AssertionError as error:
            raise AssertionError(f"{error}, with this screen:\n{self.screen()}") from None

    def interrupt(self) -> None:
        self._tmux("send-keys", "C-c")

    def close(self) -> None:
        if self._socket.exists():
            self._tmux("kill-server")
            self._socket.unlink(missing_ok=True)

    def _tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments]
        return subprocess.check_output(command, env=self._environment, encoding="utf-8")
