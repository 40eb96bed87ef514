"""No name, and no text from a server, can steer a terminal through an error or a warning."""

import traceback

import ksdmon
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
