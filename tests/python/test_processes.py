"""Forks, pools, exits and private servers. Each case is a script, as a user would run it."""

import socket
import subprocess
import sys
import tempfile
import urllib.request

import ksdmon
import pytest
from python.helpers import PACKAGE, run_python, write_script
from support import BIN_DIR, clean_environment, poll_until, program


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_share_a_run_while_the_parent_streams(tmp_path, method):
    script = """
        import multiprocessing, sys
        import numpy as np
        import ksdmon

        def sample(run, chain):
            x = np.random.default_rng(chain).normal(size=(50, 2))
            with run:
                run.push(x, -x, chain=chain)

        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[1])
            with ksdmon.serve(), ksdmon.Run(dimension=2, chains=5) as run:
                run.push([0, 1], [0, -1])
                while not run.report().draws:
                    pass
                process = context.Process(target=sample, args=(run, 1))
                process.start()
                with context.Pool(2) as pool:
                    pool.starmap(sample, [(run, chain) for chain in (2, 3, 4)])
                process.join()
                run.push([1, 0], [-1, 0])
            print([chain.draws for chain in run.report().chains], "grpc" in sys.modules)
    """
    result = run_python(write_script(tmp_path, script), method)
    assert (result.stdout, result.stderr) == ("[2, 50, 50, 50, 50] False\n", "")


def test_draws_arrive_though_nobody_finishes(tmp_path, shared_server):
    script = """
        import multiprocessing
        import ksdmon

        run = ksdmon.Run("unfinished", dimension=1, chains=2)
        run.push(1, -1)
        push = lambda: [run.push(x, -x, chain=1) for x in range(7)]
        process = multiprocessing.get_context("fork").Process(target=push)
        process.start()
        process.join()
        run.push(2, -2)
    """
    run_python(write_script(tmp_path, script), environment={"KSDMON_SERVER": shared_server.address})
    client = ksdmon.Client(shared_server.address)
    poll_until(lambda: [chain.draws for chain in client.report("unfinished").chains] == [2, 7])


def listens(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def test_a_private_server_dies_with_its_owner_despite_a_forked_child(tmp_path):
    script = """
        import os, socket, sys, time
        import ksdmon

        host, port = ksdmon.serve().address.split(":")
        if os.fork():
            os._exit(0)
        deadline = time.monotonic() + 60
        while socket.socket().connect_ex((host, int(port))) == 0 and time.monotonic() < deadline:
            time.sleep(0.05)
        print("gone" if time.monotonic() < deadline else "still there")
    """
    result = run_python(write_script(tmp_path, script), environment={"TMPDIR": str(tmp_path)})
    assert result.stdout == "gone\n"


def start_owner(folder):
    """A Python that has a private server with a store in `folder`, and waits."""
    script = "import ksdmon; ksdmon.serve(); print(flush=True); input()"
    variables = {"PYTHONPATH": str(PACKAGE / "src"), "KSDMON_BIN_DIR": str(BIN_DIR)}
    owner = subprocess.Popen(
        [sys.executable, "-c", script],
        env=clean_environment(variables | {"TMPDIR": str(folder)}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert owner.stdout.readline()
    return owner


def test_a_killed_python_leaves_no_store(tmp_path):
    with start_owner(tmp_path) as owner:
        assert list(tmp_path.glob("*/ksdmon.db"))
        owner.kill()
    poll_until(lambda: not list(tmp_path.iterdir()), "the store to go")


def test_the_store_of_a_killed_server_goes_at_the_next_start_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ksdmon.serve(tmp_path / "kept"), ksdmon.serve():
        in_use = set(tmp_path.iterdir())
        command = [program("ksdmon-server"), "--temporary"]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        environment = clean_environment({"TMPDIR": str(tmp_path)})
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as killed:
            killed.stdout.readline()
            killed.kill()
        assert len(set(tmp_path.iterdir()) - in_use) == 1
        ksdmon.serve().close()
        assert set(tmp_path.iterdir()) == in_use
    assert list(tmp_path.iterdir()) == [tmp_path / "kept"]


def test_a_private_server_is_the_default_while_it_is_up(tmp_path, monkeypatch, absent_address):
    monkeypatch.setenv("KSDMON_SERVER", absent_address)
    monkeypatch.setenv("KSDMON_TLS_CA", str(tmp_path / "of-another-server.pem"))
    with ksdmon.serve(tmp_path / "kept") as server:
        with ksdmon.Run("kept", dimension=1) as run:
            run.push(1, -1)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b'ksdmon_ksd{run="kept"}' in opener.open(server.url + "metrics").read()
    assert not listens(server.address)
    monkeypatch.delenv("KSDMON_TLS_CA")
    assert ksdmon.Client().address == absent_address
    with ksdmon.serve(tmp_path / "kept") as again:
        poll_until(lambda: again.report("kept").draws == 1)


def test_serve_says_why_it_cannot(tmp_path, monkeypatch):
    with pytest.raises(ksdmon.MonitorError, match="--no-such-flag"):
        ksdmon.serve(arguments=["--no-such-flag"])
    monkeypatch.setenv("KSDMON_BIN_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="KSDMON_BIN_DIR"):
        ksdmon.serve()
