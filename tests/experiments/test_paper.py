import ksdmon
import numpy as np
import pytest

from experiments.paper import Laboratory


@pytest.fixture(scope="module")
def lab(shared_server):
    return Laboratory(ksdmon.Client(shared_server.address), repeats=3)


def test_only_the_second_moment_kernel_sees_a_variance_that_never_converges(lab):
    curves = lab.growing_variance([1, 10**6], 1000)
    assert curves["plain IMQ"][1] == pytest.approx(0.10, rel=0.15)
    assert curves["q = 1"][1] == pytest.approx(0.13, rel=0.2)
    assert curves["q = 2"][1] == pytest.approx(2.3, rel=0.1)
    assert curves["q = 1"][0] > 1.5 * curves["q = 1"][1]


def test_small_samples_overestimate_and_only_the_second_moment_kernel_levels_off(lab):
    curves = lab.growing_sample([10, 400, 1600])
    for small, middle, _ in curves.values():
        assert small > 1.5 * middle
    ratios = {name: values[2] / values[1] for name, values in curves.items()}
    assert ratios == pytest.approx({"plain IMQ": 0.5, "q = 1": 0.5, "q = 2": 1}, rel=0.2)


def test_only_the_student_t_diffusion_sees_a_mean_that_never_converges(lab):
    curves = lab.growing_mean([100, 1000], 1000)
    assert curves["q = 1, Langevin"] == pytest.approx([0.12, 0.12], rel=0.25)
    assert curves["q = 1, Student-t"] == pytest.approx([32, 320], rel=0.15)


def test_draws_from_the_target_fall_like_the_inverse_square_root(lab):
    counts = [30, 300, 3000]
    for name, values in lab.controls(counts).items():
        slope = np.polyfit(np.log(counts), np.log(values), 1)[0]
        assert slope == pytest.approx(-0.5, abs=0.08), name
