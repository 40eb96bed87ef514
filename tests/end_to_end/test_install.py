"""What a user gets outside the checkout: by cmake --install, by a .deb and by FetchContent."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import BIN_DIR, DATA, ROOT
from support.tools import run_tool

BUILD_DIR = BIN_DIR.parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that no absolute path in it can work."""
    folder = tmp_path_factory.mktemp("install")
    run_tool("cmake", "--install", BUILD_DIR, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "with space")


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpack")
    run_tool("cpack", "--config", BUILD_DIR / "CPackConfig.cmake", "-B", folder)
    return {deb.name.split("_")[0]: deb for deb in folder.glob("*.deb")}


def check_demo(prefix):
    command = (prefix / "bin" / "ksdmon", "demo", "--rate", 1000, "--json")
    output = run_tool(*command, cwd=prefix, env={"PATH": ""})
    runs = json.loads(output[output.index("{") :])["runs"]
    assert [run["verdict"] for run in runs] == ["converged", "biased"]


def check_consumer(folder, server, *options):
    source, build = shutil.copytree(DATA / "consumer", folder / "consumer"), folder / "build"
    run_tool("cmake", "-S", source, "-B", build, "-G", "Ninja", "-DCMAKE_CXX_FLAGS=-O0", *options)
    run_tool("cmake", "--build", build, "-j", 2)
    assert run_tool(build / "consumer", env={"KSDMON_SERVER": server.address}) == "converged\n"
    return build


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_the_installed_programs_run_the_demo(prefix):
    assert {path.name for path in (prefix / "bin").iterdir()} == {"ksdmon", "ksdmon-server"}
    assert (prefix / "lib/systemd/system/ksdmon.service").exists()
    assert (prefix / "share/ksdmon/grafana/dashboards/run.json").exists()
    assert not list(prefix.rglob(".*"))  # Such as a linter's cache.
    check_demo(prefix)


def test_a_project_links_the_client_through_find_package(prefix, server, tmp_path):
    for config in prefix.rglob("*.cmake"):
        assert str(ROOT) not in config.read_text()
    check_consumer(tmp_path, server, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_a_project_links_the_client_through_fetch_content(server, tmp_path):
    # A repository of the files as they are now, committed or not.
    origin = tmp_path / "origin"
    for folder in ("client/cpp", "cmake", "core", "proto"):
        shutil.copytree(ROOT / folder, origin / folder)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in ("init -b main", "add .", "commit --no-gpg-sign -m Copy"):
        run_tool(*git, *step.split(), cwd=origin)

    build = check_consumer(tmp_path, server, f"-DGIT_URL={origin.as_uri()}")
    # The project keeps its own build type and its own install, and needs no library of the server.
    cache = (build / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert "Eigen3_DIR" not in cache
    run_tool("cmake", "--install", build, "--prefix", tmp_path / "installed")
    assert files_in(tmp_path / "installed") == {Path("bin/consumer")}


def test_the_packages_hold_what_is_installed_and_run_the_demo(debs, prefix, tmp_path):
    assert debs.keys() == {"ksdmon", "libksdmon-dev"}
    for deb in debs.values():
        run_tool("dpkg-deb", "--extract", deb, tmp_path)
        for entry in run_tool("dpkg-deb", "--contents", deb).splitlines():
            assert re.match(r".rw.r-.r-. root/root ", entry)
    assert files_in(tmp_path / "usr") == files_in(prefix)
    check_demo(tmp_path / "usr")


def test_the_package_depends_on_each_library_that_the_programs_load(debs):
    field = run_tool("dpkg-deb", "--field", debs["ksdmon"], "Depends")
    depends = {item.split()[0] for item in field.split(",")}
    headers = run_tool("objdump", "-p", BIN_DIR / "ksdmon", BIN_DIR / "ksdmon-server")
    libraries = set(re.findall(r"NEEDED +(\S+)", headers))
    assert libraries
    found = run_tool("dpkg", "--search", *(f"*/{library}" for library in libraries))
    for library in libraries:
        owners = re.findall(rf"(?m)^(\S+): .*/{re.escape(library)}$", found)
        names = run_tool("dpkg-query", "--show", "-f", "${Package} ${Provides} ", *owners)
        assert owners and depends & set(names.replace(",", " ").split()), library
    assert not [name for name in depends if name.endswith("-dev")]
