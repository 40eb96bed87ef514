import os
import queue
from pathlib import Path
from typing import Any

from ksdmon._connection_file import VARIABLE, ConnectionFile, read_connection
from ksdmon._errors import MonitorError, printable_errors
from ksdmon._link import START_SECONDS, shared_link
from ksdmon._messages import Call, Endpoint, Failure, Method, Reply
from ksdmon._report import HistoryPoint, ParameterTable, Report
from ksdmon._run_list import RunList
from ksdmon._scored import ScoredDraws
from ksdmon._stored_draws import scored_draws

FilePath = str | os.PathLike[str]

_DEFAULT_SERVER = "127.0.0.1:50051"

# The servers of `ksdmon.serve()` that are up, by address. The latest is the default server.
private_servers: dict[str, ConnectionFile] = {}


class Client:
    """The address of a server, the credentials for it, and requests about its runs.

    What is left out comes from `connection`, the file that `ksdmon-server --connection` or
    `serve(connection=)` wrote. Unless a server is named, KSDMON_CONNECTION is its default.
    Without such a file it comes from KSDMON_SERVER, KSDMON_TOKEN, KSDMON_TOKEN_FILE,
    KSDMON_TLS_CA, KSDMON_TLS_CERT and KSDMON_TLS_KEY. Any of the TLS files turns TLS on;
    `tls=True` alone trusts the public authorities. Requests raise MonitorError, after at most
    `timeout` seconds. Safe to share between threads, to pickle and to use after a fork.
    """

    @printable_errors()
    def __init__(
        self,
        server: str | None = None,
        *,
        connection: FilePath | None = None,
        token: str | None = None,
        token_file: FilePath | None = None,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_cert: FilePath | None = None,
        tls_key: FilePath | None = None,
        timeout: float = 10.0,
    ) -> None:
        self._timeout = timeout
        known = _known_server(server, connection)
        # The environment's credentials are for some other server than a known one.
        environment = {} if known else dict(os.environ)
        known = known or ConnectionFile(environment.get("KSDMON_SERVER") or _DEFAULT_SERVER)
        if token is None and token_file is None:
            token = environment.get("KSDMON_TOKEN", known.token)
            token_file = environment.get("KSDMON_TOKEN_FILE")
        ca = _contents(tls_ca or environment.get("KSDMON_TLS_CA")) or known.certificate
        certificate = _contents(tls_cert or environment.get("KSDMON_TLS_CERT"))
        key = _contents(tls_key or environment.get("KSDMON_TLS_KEY"))
        if (certificate is None) != (key is None):
            raise ValueError("a client certificate needs both tls_cert and tls_key")
        self._endpoint = Endpoint(
            address=_address(server or known.server),
            token=_token(token, token_file),
            tls=tls or ca is not None or certificate is not None,
            ca=ca,
            certificate=certificate,
            key=key,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.address!r})"

    @property
    def address(self) -> str:
        """HOST:PORT of the server's gRPC port."""
        return self._endpoint.address

    def report(self, run: str) -> Report:
        report: Report = self._call("report", run)
        return report

    def history(self, run: str) -> list[HistoryPoint]:
        """A point for about every 5% of growth in the run's draws."""
        return list(self.report(run).history)

    def parameters(self, run: str, timeout: float = 600.0) -> ParameterTable:
        """Every check of every parameter, on the kept draws. The server computes it on request."""
        table: ParameterTable = self._call("parameters", run, timeout=timeout)
        return table

    def draws(self, run: str, timeout: float = 600.0) -> ScoredDraws:
        """All that the run has stored, burn-in included, with its names and settings.

        It stands for `x` and `scores` in `evaluate`, `summary` and the other functions. Each
        array is (chains, draws, ...), or a list with one for each chain if their lengths differ.
        """
        return scored_draws(*self._call("draws", run, timeout=timeout))

    def runs(self) -> RunList:
        """Every run's report, the newest first, without its history and the reports of chains."""
        return RunList(
            sorted(self._call("runs"), key=lambda report: -(report.created_unix_ms or 0))
        )

    def stop(self, run: str, note: str = "") -> Report:
        """Tells every chain to stop. An earlier verdict or stop stands."""
        report: Report = self._call("stop", run, note)
        return report

    def delete(self, run: str) -> None:
        self._call("delete", run)

    def _call(self, method: Method, *arguments: str, timeout: float | None = None) -> Any:
        timeout = self._timeout if timeout is None else timeout
        link = shared_link()
        answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        key = link.listen(answers.put)
        try:
            link.send(key, Call(self._endpoint, method, arguments, timeout))
            answer: Reply | Failure = answers.get(timeout=timeout + START_SECONDS)
        except queue.Empty:
            raise MonitorError("DEADLINE_EXCEEDED", "the relay process does not answer") from None
        finally:
            link.forget(key)
        if isinstance(answer, Failure):
            raise answer.error
        return answer.value


def _known_server(server: str | None, connection: FilePath | None) -> ConnectionFile | None:
    if connection:
        return read_connection(connection)
    if server:
        return private_servers.get(server)
    if private_servers:
        return list(private_servers.values())[-1]
    return read_connection(path) if (path := os.environ.get(VARIABLE)) else None


def _address(text: str) -> str:
    host, _, port = text.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise ValueError(f"the server's address is {text!r}, not HOST:PORT")
    return text


def _contents(path: FilePath | None) -> bytes | None:
    if not path:
        return None
    contents = Path(path).read_bytes()
    if b"-----BEGIN " not in contents:
        raise ValueError(f"{os.fspath(path)} is not a PEM file")
    return contents


def _token(token: str | None, file: FilePath | None) -> str | None:
    if not token and file:
        lines = map(str.strip, Path(file).read_text("utf-8-sig", "replace").splitlines())
        token = next((line for line in lines if line and not line.startswith("#")), None)
        if token is None:
            raise ValueError(f"{os.fspath(file)} holds no token")
    if not token:
        return None
    token = token.strip()
    if not all("!" <= character <= "~" for character in token):
        raise ValueError("a token is one word of printable ASCII characters")
    return token
