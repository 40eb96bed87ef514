"""A store of format 1 loses nothing on its way to format 2, however that is cut short."""

import contextlib
import lzma
import os
import sqlite3
import subprocess

import pytest
from support import DATA, poll_until
from support.server_checks import server_command
from support.wire import Wire

from conformance.large_store import arrays_of


def unpack(folder):
    path = folder / "ksdmon.db"
    path.write_bytes(lzma.decompress((DATA / "store" / "format_1_large.db.xz").read_bytes()))
    return path


def connect(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def share_migrated(path):
    with connect(path) as database:
        return database.execute("SELECT avg(substr(data, 1, 1) != x'01') FROM draws").fetchone()[0]


def start(path, *launcher):
    command = server_command(path.parent, "--exit-with-stdin")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*launcher, *command], text=True, **pipes)


@contextlib.contextmanager
def halfway(path):
    """A server that is migrating. After each step it waits for seconds, for this reader."""
    with connect(path) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM draws").fetchone()
        with start(path) as process:
            try:
                poll_until(lambda: share_migrated(path) > 0, "the migration's first step")
                yield process
            finally:
                process.kill()
    assert 0 < share_migrated(path) < 1


def assert_opens_whole(path, start_server):
    server = start_server("--data-dir", path.parent)
    wire = Wire(server.address)
    assert "enough" in wire.get("large").run.report.outcome.stop_message
    for chain in (0, 1):
        for name, array in arrays_of(chain).items():
            assert wire.stored("large", chain, name) == array.tobytes(), name
        assert wire.stored("large", chain, "log_density") == b""
    assert server.stop() == 0
    with connect(path) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        assert not database.execute(
            "SELECT 1 FROM sqlite_master WHERE name GLOB '*migr*'"
        ).fetchall()


def test_a_kill_halfway(tmp_path, start_server):
    path = unpack(tmp_path)
    with halfway(path) as process:
        process.kill()
    with connect(path) as database:  # So that an older server does not call it damaged.
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
    assert_opens_whole(path, start_server)


def test_a_full_disk_halfway(small_disk, start_server):
    path = unpack(small_disk)
    filler = small_disk / "filler"
    with halfway(path) as process:
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(4 << 20))
        _, error = process.communicate()
        assert process.returncode == 1 and "disk is full" in error and "Nothing is lost" in error
        filler.unlink()
    assert_opens_whole(path, start_server)


def test_a_quota_halfway(tmp_path, start_server):
    path = unpack(tmp_path)
    process = start(path, "prlimit", f"--fsize={path.stat().st_size // 4}")
    _, error = process.communicate()
    assert process.returncode == 1 and "Nothing is lost" in error
    assert 0 < share_migrated(path) < 1
    assert_opens_whole(path, start_server)


def test_it_needs_far_less_room_than_the_store_takes(small_disk, start_server):
    path = unpack(small_disk)
    disk = os.statvfs(small_disk)
    (small_disk / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - (400 << 10)))
    assert path.stat().st_size > 4 * (400 << 10)
    assert_opens_whole(path, start_server)
