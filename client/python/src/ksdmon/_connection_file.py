import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ksdmon._text import printable

VARIABLE = "KSDMON_CONNECTION"


@dataclass(frozen=True)
class ConnectionFile:
    """What `ksdmon-server --connection` writes."""

    server: str
    token: str | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    page: str = ""


def read_connection(path: str | os.PathLike[str]) -> ConnectionFile:
    try:
        match json.loads(Path(path).read_bytes()):
            case {"server": str(server), "token": str(token), "certificate": str(pem)} as rest if (
                token and "-----BEGIN CERTIFICATE-----" in pem
            ):
                return ConnectionFile(server, token, pem.encode(), str(rest.get("page", "")))
    except ValueError:
        pass  # Its error would hold the text, and so perhaps a token.
    raise ValueError(
        f"{printable(os.fspath(path))} is not a connection file, as `ksdmon-server --connection` "
        "writes one"
    )
