"""No name, and no text from a server, can steer a terminal through an error or a warning."""

import traceback

import ksdmon
import numpy as np
import pytest
from ksdmon._errors import printable_errors, warn

NAME, SPELLED = "a\x1b[2J\x9b\u202e\udcffb", r"a\x1b[2J\x9b\u202e\udcffb"


def test_a_servers_text_is_spelled_out_wherever_it_is_read(monitor_warnings):
    error = ksdmon.MonitorError("NOT_FOUND", NAME)
    assert str(error) == error.message == error.args[1] == SPELLED
    warn(NAME)
    assert monitor_warnings() == [SPELLED]


def test_a_files_name_is_spelled_out(tmp_path):
    (tmp_path / NAME).touch()
    for argument in ("token_file", "tls_ca", "connection"):
        with pytest.raises(ValueError) as caught:
            ksdmon.Client("127.0.0.1:1", **{argument: tmp_path / NAME})
        assert SPELLED in "".join(traceback.format_exception_only(caught.value))


def test_the_errors_of_the_users_own_code_pass_as_they_are():
    with pytest.raises(ValueError) as caught, printable_errors():
        raise ValueError("two\nlines")
    assert str(caught.value) == "two\nlines"


X, ESCAPE = np.random.default_rng(0).normal(size=(200, 2)), "a\x1b[2Jb"
BAD = np.where(X > 2, np.nan, X)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ksdmon.evaluate(BAD, -X, names=[ESCAPE, ESCAPE + "2"]),
        lambda: ksdmon.ksd(X, -X, names=[ESCAPE, ESCAPE]),
        lambda: ksdmon.parameters(X, -X, names=[ESCAPE, ESCAPE]),
        lambda: ksdmon.thin(X, -X, 5, names=[ESCAPE, ESCAPE]),
        lambda: ksdmon.reweight(X, -X, names=[ESCAPE, ESCAPE]),
        lambda: ksdmon.summary(X, -X, quantities={ESCAPE: np.ones(3)}),
        lambda: ksdmon.compare({ESCAPE: (BAD, -X), "b": (X, -X)}),
        lambda: ksdmon.compare({ESCAPE: 1, "b": (X, -X)}),
    ],
)
def test_a_name_is_spelled_out_in_the_errors_of_every_function(call):
    with pytest.raises((TypeError, ValueError)) as caught:
        call()
    assert "\x1b" not in "".join(traceback.format_exception(caught.value))
    assert r"a\x1b[2Jb" in str(caught.value)
