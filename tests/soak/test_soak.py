"""The soak's trials in small. They check what they check in full, apart from times and memory."""

from soak.crashes import crashes
from soak.crowd import crowd
from soak.limits import limits


def test_kills_and_cuts_change_nothing(tmp_path):
    assert crashes(tmp_path, kills=5, round_seconds=4)["kills under streaming chains"] >= 5


def test_many_runs_stream_at_once_and_leave_nothing(tmp_path):
    assert crowd(tmp_path, runs=50, batches=5)["draws"] == 20_000


def test_each_limit_just_below_and_just_above(tmp_path):
    limits(tmp_path, runs=20, memory_mib=96, endless=False)
