"""What a conda prefix records about its packages."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    unpacked: Path

    def original(self, path: Path) -> Path:
        """A file as it was published. Installing writes the prefix into some, and on another
        machine anyone might own that path, and put a configuration for OpenSSL there."""
        return self.unpacked / path

    def home(self) -> str:
        about = json.loads((self.unpacked / "info" / "about.json").read_text())
        return str(about.get("home") or about.get("dev_url") or "")

    def licence_files(self) -> list[Path]:
        folders = (self.unpacked / "info" / "licenses", self.unpacked / "share" / "licenses")
        return sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())


def owners_of_files(prefix: Path) -> dict[Path, Package]:
    """By their paths within the prefix."""
    owners: dict[Path, Package] = {}
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        unpacked = Path(record["extracted_package_dir"])
        if not unpacked.is_dir():
            raise SystemExit(f"{unpacked} has left conda's cache: delete {prefix}, and try again.")
        package = Package(
            record["name"], record["version"], record["build"], record.get("license", ""), unpacked
        )
        owners |= {Path(file): package for file in record["files"]}
    return owners
