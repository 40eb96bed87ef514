"""For a team: a gate for scripts, a file to pass on, dated lists of runs, and a run's draws."""

import dataclasses
import datetime
import re
import time

import ksdmon
import numpy as np
import pytest
from support import Cli, cmdstan_chains, poll_until
from support.browser import headless_browser

MARKUP = """</td></title><script>window.ran=1</script><img src=x> &lt; "{}" 'é'""" + "w" * 120
REQUIRE = ("--require", "converged")


@pytest.fixture(scope="module")
def browser():
    with headless_browser() as started:
        yield started


@pytest.fixture
def remote(shared_server):
    return Cli({"KSDMON_SERVER": shared_server.address})


@pytest.fixture
def client(shared_server):
    return ksdmon.Client(shared_server.address)


def table_file(path, draws, scales=1.0):
    x = np.random.default_rng(0).normal(size=(draws, 2)) * scales
    np.savetxt(path, np.c_[x, -x], delimiter=",", header="a,b,score_a,score_b", comments="")
    return path


@pytest.mark.parametrize(
    ("verdict", "draws", "scale", "status"),
    [("converged", 2000, 1, 0), ("biased", 2000, 1.6, 3), ("undecided", 100, 1, 3)],
)
def test_every_command_with_a_verdict_is_a_gate(remote, tmp_path, verdict, draws, scale, status):
    file = table_file(tmp_path / "draws.csv", draws, scale)
    for command in (
        ("eval", file),
        ("summary", file),
        ("send", file, "--run", verdict),
        ("status", verdict),
        ("watch", verdict, "--interval", 0.01, "--patience", 0.05),
        ("stop", verdict),
    ):
        page = tmp_path / f"{command[0]}.html"
        result = remote.run(*command, *REQUIRE, "--html", page, check=False)
        word = "stopped" if (verdict, command[0]) == ("undecided", "stop") else verdict
        assert result.returncode == status, (command, result.stderr)
        assert word in result.stdout and f"<strong>{word}" in page.read_text()
        assert (
            '<td class="name"><bdi>b</bdi>'
            in page.read_text().split("<h2>Summary")[1].split("<h2>")[0]
        )
        assert (f"the run is {word}" in result.stderr) == (status == 3)
    assert remote.json("status", verdict)["draws"] == draws  # Without the flag, all is well.


def test_draws_that_belie_their_verdict_do_not_pass(cli, tmp_path):
    file = table_file(tmp_path / "draws.csv", 6000, np.repeat([1, 3], 3000)[:, None])
    result = cli.run("eval", file, *REQUIRE, check=False)
    assert result.stdout.startswith("Verdict: converged")
    assert (result.returncode, "belie" in result.stderr) == (3, True)


def test_mistakes_are_refused_before_the_work(remote, tmp_path):
    file = table_file(tmp_path / "draws.csv", 100)
    before = file.read_bytes()
    send = ("send", file, "--run", "refused")
    for arguments, status, cause in (
        ((*send, "--require", "biased"), 2, "'biased' is not 'converged'"),
        ((*send, *REQUIRE, "--no-wait"), 2, "excludes"),
        (("watch", *REQUIRE), 2, "requires NAME"),
        ((*send, "--html", file), 2, "draws.csv exists and is not HTML"),
        ((*send, "--html", "-"), 2, "needs a file"),
        ((*send, "--html", tmp_path / "absent" / "a.html"), 1, "No such file"),
        (("eval", file, *REQUIRE, "--html", "/dev/full"), 1, "No space"),
        (("status", "refused", *REQUIRE), 1, "refused"),
    ):
        result = remote.run(*arguments, check=False)
        assert (result.returncode, cause in result.stderr) == (status, True), result.stderr
    assert file.read_bytes() == before


def test_a_run_without_draws_has_a_file_too(remote, client, tmp_path):
    ksdmon.Run("empty", dimension=1, server=client).finish()
    remote.run("status", "empty", "--html", tmp_path / "empty.html")
    assert "There is none: " in (tmp_path / "empty.html").read_text()
    assert "<svg" not in ksdmon.Report(run="empty").to_html()


def test_the_file_has_the_report_its_table_and_its_pictures(remote, client, browser, tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 1000, 2)) * [1.6, 1]
    with ksdmon.Run(MARKUP, parameter_names=[MARKUP, "b"], chains=2, server=client) as run:
        for chain in range(2):
            run.push(x[chain], -x[chain], chain=chain)
    report = client.report(MARKUP)
    with pytest.warns(ksdmon.MonitorWarning):
        summary = ksdmon.summary(client.draws(MARKUP), first_kept_draw=report.first_kept_draw or 0)
    files = tmp_path / "python.html", tmp_path / "command.html"
    text = report.to_html(files[0], summary=summary, parameters=client.parameters(MARKUP))
    assert files[0].read_text("utf-8") == text
    remote.run("status", MARKUP, "--parameters", "--html", files[1])

    rows = []
    for file in files:
        browser.open(file.as_uri())
        assert browser.driver.title == f"{MARKUP}: biased"
        assert browser.texts("h1") == [MARKUP]
        assert f"Biased: {report.reason}" in browser.texts(".verdict")[0]
        assert browser.texts("h2") == [
            "Checks",
            "Summary",
            "All parameters",
            "KSD against draws",
            "Worst parameters",
            "Chains",
        ]
        assert browser.texts(".errors td.name") == [e.parameter for e in report.worst_parameters]
        assert f"{report.created:%Y-%m-%d %H:%M %z}" in browser.texts("footer")[0]
        assert browser.run("return document.querySelectorAll('script, [src], [href]').length") == 0
        rows.append(browser.texts("tr"))

        curve = [(p.draws, p.ksd) for p in report.history if 2 * 64 < p.draws < 2000]
        drawn = browser.run(
            "return [...document.querySelector('.curve .measured').points].map(p => [p.x, p.y])"
        )
        correlations = np.corrcoef(np.transpose(drawn), np.log([*curve, (2000, report.ksd)]).T)
        assert correlations[0, 2] > 0.9999 and correlations[1, 3] < -0.999

        for width in (1280, 360):
            browser.resize(width)
            assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
        assert browser.complaints() == []
    assert rows[0] == rows[1]
    assert rows[0].count(re.sub("  +", "\t", str(summary).splitlines()[3])) == 1


def test_the_file_has_every_row_and_spells_settings_as_its_writer_does(cli, tmp_path):
    x = np.random.default_rng(0).normal(size=(1000, 120))
    summary = ksdmon.summary(x, -x, first_kept_draw=0)
    settings = ksdmon.Settings(min_draws=5000)
    text = ksdmon.evaluate(x[:, :2], -x[:, :2], settings=settings).to_html(summary=summary)
    assert "<bdi>x120</bdi>" in text and "min_draws" in text
    with pytest.raises(TypeError, match="summary is a ndarray"):
        ksdmon.Report(run="r").to_html(summary=x)
    page = tmp_path / "page"
    for _ in range(2):  # It replaces its own.
        cli.run("eval", *cmdstan_chains("regression"), "--min-draws", 5000, "--html", page)
    assert "--min-draws" in page.read_text().split("<h2>")[0]


@pytest.mark.parametrize("command", ["eval", "summary"])
def test_the_files_table_is_that_of_summary(cli, browser, tmp_path, command):
    files = cmdstan_chains("regression")
    cli.run(command, *files, "--html", tmp_path / "fit.html")
    printed = cli.run("summary", *files).stdout.split("\n\n")[1].splitlines()[:-1]
    browser.open((tmp_path / "fit.html").as_uri())
    assert browser.texts(".table tr")[: len(printed)] == [
        re.sub("  +", "\t", row) for row in printed
    ]


def test_runs_are_listed_newest_first_with_their_dates(server, browser, cli):
    client = ksdmon.Client(server.address)
    began = time.time()
    with ksdmon.Run("b", dimension=1, server=client) as still_connected:
        still_connected.push(0.5, -0.5)
        for name in ("c", "a"):
            ksdmon.Run(name, dimension=1, server=client).finish()
        runs = client.runs()
        assert [run.run for run in runs] == ["a", "c", "b"]
        assert all(began - 0.001 <= run.created.timestamp() <= time.time() for run in runs)
        assert client.report("c").created == runs[1].created
        expected = [(run.run, f"{run.created:%Y-%m-%d %H:%M}") for run in runs]
        row = r"(?m)^(\w) .* (\d{4}-\d\d-\d\d \d\d:\d\d)"
        assert re.findall(row, repr(runs)) == expected
        assert expected[0][1] in runs._repr_html_()

        zone = datetime.timezone(datetime.timedelta(hours=5, minutes=30))
        there = [(run.run, f"{run.created.astimezone(zone):%Y-%m-%d %H:%M}") for run in runs]
        listed = cli.run("runs", "--server", server.address, env={"TZ": "IST-5:30"}).stdout
        assert re.findall(row, listed) == there
        browser.driver.execute_cdp_cmd(
            "Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"}
        )
        browser.open(f"http://{server.http_address}/")
        poll_until(lambda: len(browser.texts("#runs time")) == 3, "the list")
        assert (
            list(zip(browser.texts("#runs .name"), browser.texts("#runs time"), strict=True))
            == there
        )


def test_fetched_draws_give_the_servers_report(client):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 1500, 2))
    columns = {"log_density": -(x**2).sum(-1) / 2, "divergent": rng.random((2, 1500)) < 0.001}
    quantities = {"sum": x.sum(-1), "e[0]": np.exp(x[..., 0]), "e[1]": np.exp(x[..., 1])}
    settings = ksdmon.Settings(
        diffusion="student-t",
        target_ess=300,
        max_draws=10**6,
        advisory=True,
        target_mcse={"e": 0.5},
    )
    options = {"parameter_names": ["a", "b"], "quantity_names": list(quantities), "chains": 2}
    with ksdmon.Run("whole", settings=settings, server=client, **options) as run:
        for chain in range(2):
            own = {key: values[chain] for key, values in columns.items()}
            named = {key: values[chain] for key, values in quantities.items()}
            run.push(x[chain], -x[chain], chain=chain, quantities=named, **own)
    draws = client.draws("whole")
    np.testing.assert_equal((draws.x, draws.scores, draws.quantities), (x, -x, quantities))
    np.testing.assert_equal({key: getattr(draws, key) for key in columns}, columns)
    assert (draws.settings, draws.weights, draws.log_weights) == (settings, None, None)

    ours, theirs = ksdmon.evaluate(draws), client.report("whole")
    assert ours.ksd == pytest.approx(theirs.ksd)
    for key in ("run", "verdict", "reason", "decided_at", "draws"):
        assert getattr(ours, key) == getattr(theirs, key)
    assert [each.name for each in ours.precisions] == ["e[0]", "e[1]"]
    assert ksdmon.summary(draws)["e[1]"].mean == pytest.approx(np.exp(0.5), abs=0.15)
    with pytest.raises(ksdmon.MonitorError, match="absent"):
        client.draws("absent")


def test_fetched_draws_of_unequal_chains_and_of_columns_that_came_and_went(client):
    x = np.random.default_rng(0).normal(size=(30, 2))
    diffusion = {"diffusion": 1 + x**2, "diffusion_divergence": 2 * x}
    settings = ksdmon.Settings(scale="none", diffusion="supplied", diffusion_shape="diagonal")
    with ksdmon.Run("ragged", dimension=2, chains=4, settings=settings, server=client) as run:
        for chain, rows, more in (
            (0, slice(0, 10), {"weight": np.full(10, 2.0)}),
            (0, slice(10, 15), {"log_density": np.zeros(5)}),
            (2, slice(15, 22), {"log_weight": np.full(7, -1.0)}),
            (3, slice(22, 30), {}),
        ):
            own = {key: values[rows] for key, values in diffusion.items()}
            run.push(x[rows], -x[rows], chain=chain, **own, **more)
    draws = client.draws("ragged")
    assert list(map(len, draws.x)) == [15, 0, 7, 8]
    for key, expected in {
        "x": x,
        "log_weights": np.repeat([np.log(2), 0, -1, 0], [10, 5, 7, 8]),
        "log_density": np.repeat([np.nan, 0, np.nan], [10, 5, 15]),
        **diffusion,
    }.items():
        np.testing.assert_allclose(np.concatenate(getattr(draws, key)), expected)
    assert ksdmon.evaluate(draws).ksd == pytest.approx(client.report("ragged").ksd)


@pytest.mark.parametrize(
    ("chains", "length", "start"), [(4, 400, 256), (1, 100, 25), (128, 40, 1024)]
)
def test_every_curve_starts_where_the_frame_is_fixed(chains, length, start):
    from matplotlib import pyplot

    x = np.random.default_rng(0).normal(size=(chains, length, 2))
    report = ksdmon.evaluate(x, -x)
    history = [ksdmon.HistoryPoint(n, 1 / n, 1 / n, None, None) for n in range(1, report.draws)]
    report = dataclasses.replace(report, history=tuple(history))
    figure = ksdmon.plot(report)
    pyplot.close(figure)
    assert list(figure.axes[0].lines[0].get_xdata()) == list(range(start + 1, report.draws + 1))
    (points,) = re.findall('class="measured" points="(.*?)"', report.to_html())
    assert len(points.split()) == report.draws - start
