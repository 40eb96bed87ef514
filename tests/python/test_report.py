"""How a report prints."""

import html.parser

import ksdmon

HOSTILE = '<img src=x onerror="alert(1)"> & $x$ \x1b[2J\n\u202e'


def report_with(text):
    return ksdmon.Report(
        run=text,
        reason=text,
        stop_cause="request",
        stop_message=text,
        blockers=(ksdmon.Notice("mixing", text),),
        worst_parameters=(ksdmon.ParameterError(text, "mean", 0.5, 0.1, 0.15),),
        warnings=(ksdmon.Notice("stuck_chain", text),),
    )


class Page(html.parser.HTMLParser):
    def __init__(self, report):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(report._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs))

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_a_notebook():
    page = Page(report_with(HOSTILE))
    assert page.tags == Page(report_with("plain")).tags
    assert page.text.count('<img src=x onerror="alert(1)"> & $x$') == 6


def test_users_text_stays_text_in_a_terminal():
    text = str(report_with(HOSTILE))
    assert text.count(r"\x1b[2J\n\u202e") == 6
    assert text.count("\n") == str(report_with("plain")).count("\n")


def test_the_text_of_a_report():
    report = ksdmon.Report(
        run="schools",
        verdict="biased",
        reason="the variance of τ is about 40% too large",
        stop_cause="verdict",
        decided_at=1024,
        first_kept_draw=64,
        stein_ess=212.4,
        mixing_ess=1900.0,
        worst_parameters=(ksdmon.ParameterError("τ", "variance", 0.41, 0.03, 0.21),),
        draws=2100,
        backlog=12,
        ksd=0.123456,
        independent_ksd=0.05,
        exact=False,
        target_ess=400,
        chains=(ksdmon.ChainReport(1050, 2, 0.2), ksdmon.ChainReport(1050, 0, 0.2)),
    )
    assert repr(report).splitlines() == [
        "schools: biased",
        "  Reason      the variance of τ is about 40% too large",
        "  Draws       2,100 in 2 chains, 2 divergent, and 12 not yet counted",
        "  KSD         0.1235, approximate (independent draws would give 0.05)",
        "  Stein ESS   212 (target 400)",
        "  Mixing ESS  1,900 (target 200)",
        "  Decided at  1,024 draws per chain",
        "  Burn-in     discard the first 64 draws of each chain",
        "  Off target  variance of τ: +41% +/- 3%",
    ]
