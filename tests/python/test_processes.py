"""Forks, pools, exits and private servers. Each case is a script, as a user would run it."""

import socket
import urllib.request

import ksdmon
import pytest
from python.helpers import run_python, write_script
from support import poll_until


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
