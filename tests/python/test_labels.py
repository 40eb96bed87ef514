"""Labels and masks count, in every argument that is an array."""

import ksdmon
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ksdmon._arrays import read_chains
from support.wire import Wire

RANDOM = np.random.default_rng(1)
NAMES = ["a", "b", "c"]
X, SCORES, DIVERGENCE = RANDOM.normal(size=(3, 2, 40, 3))
WEIGHTS, LOG_DENSITY = RANDOM.uniform(size=(2, 2, 40))
MATRICES = RANDOM.normal(size=(2, 40, 3, 3))
SUPPLIED = ksdmon.Settings(diffusion="supplied", scale="none")
TURNED = [2, 0, 1]
SHUFFLED = RANDOM.permutation(40)


def assert_read_as(expected, x, scores, names=None, settings=None, **extras):
    """`expected` has an array (chains, draws, ...) for each column that is not as usual."""
    spec, chains = read_chains(x, scores, extras, names, settings)
    for key, array in ({"positions": X, "scores": SCORES} | expected).items():
        np.testing.assert_array_equal([chain[key] for chain in chains], array, key)
    return list(spec.parameter_names)


def frames(array, columns=NAMES):
    return [pd.DataFrame(chain, columns=columns) for chain in array]


def cube(array):
    coords = {"chain": [0, 1], "draw": range(40), "parameter": NAMES}
    return xr.DataArray(array, coords=list(coords.items())[: array.ndim])


def test_a_chain_with_its_columns_in_another_order_takes_its_plain_arrays_along():
    def second_turned(array):
        return [array[0], array[1][:, TURNED]]

    x = frames(X)
    x[1] = x[1].iloc[:, TURNED]
    names = assert_read_as(
        {"diffusion": MATRICES, "diffusion_divergence": DIVERGENCE},
        x,
        second_turned(SCORES),
        settings=SUPPLIED,
        diffusion=[MATRICES[0], MATRICES[1][:, TURNED][:, :, TURNED]],
        diffusion_divergence=second_turned(DIVERGENCE),
    )
    assert names == NAMES


@pytest.mark.parametrize("title", ["{}", "score_{}", "{}_grad"])
def test_scores_are_matched_by_name(title):
    scores = [f.iloc[:, TURNED] for f in frames(SCORES, [title.format(name) for name in NAMES])]
    assert_read_as({}, frames(X), scores)
    assert_read_as({}, X, scores, names=NAMES)


def test_names_in_another_order_stay_with_their_columns():
    turned = {"positions": X[..., TURNED], "scores": SCORES[..., TURNED]}
    assert assert_read_as(turned, frames(X), SCORES, names=["c", "a", "b"]) == ["c", "a", "b"]
    assert assert_read_as({}, frames(X), SCORES, names=["a", "β", "c"]) == ["a", "β", "c"]


def test_rows_are_matched_by_their_index():
    scores = [frame.iloc[SHUFFLED] for frame in frames(SCORES)]
    weights = [pd.Series(chain).sort_values() for chain in WEIGHTS]
    assert_read_as({"weights": WEIGHTS}, frames(X), scores, weights=weights)
    later = [frame.set_axis(range(20, 60)) for frame in frames(X)]
    assert_read_as({}, later, frames(SCORES))


def test_rows_that_are_series_are_matched_by_name():
    rows = [row.iloc[TURNED] if k % 2 else row for k, row in frames(X)[0].iterrows()]
    assert assert_read_as({"positions": X[:1], "scores": SCORES[:1]}, rows, SCORES[0]) == NAMES


def test_xarray_is_read_by_its_dimensions_and_coordinates():
    names = assert_read_as(
        {"weights": WEIGHTS, "log_density": LOG_DENSITY},
        cube(X).transpose("parameter", "draw", "chain"),
        cube(SCORES).isel(chain=[1, 0], draw=SHUFFLED, parameter=TURNED),
        weights=cube(WEIGHTS).T,
        log_density=LOG_DENSITY.T,
    )
    assert names == NAMES
    assert_read_as({}, cube(X).T, SCORES.T)


def test_chain_and_draw_alone_are_one_parameter():
    one = {"positions": X[..., :1], "scores": SCORES[..., 0]}
    assert_read_as(one, cube(X[..., 0]), cube(SCORES[..., 0]).T)
    assert_read_as(one, cube(X[..., 0]).T, SCORES[..., 0].T)
    x = cube(X[..., 0])
    assert ksdmon.reweight(x, -x, first_kept_draw=0).weights.shape == (2, 40)


def test_an_index_of_chains_and_draws_gives_chains():
    x, scores = (cube(array).stack(sample=("chain", "draw")) for array in (X, SCORES))
    assert_read_as({"weights": WEIGHTS}, x, scores, weights=WEIGHTS.ravel())
    assert_read_as({}, x.T.to_pandas(), SCORES.reshape(80, 3))


@pytest.mark.filterwarnings("ignore::ksdmon.MonitorWarning")
def test_quantities_are_matched_too():
    def means(x, quantity):
        return [row.mean for row in ksdmon.summary(x, -x, quantities={"q": quantity})]

    quantity = np.exp(X[..., 0])
    expected = means(X, quantity)
    assert means(cube(X), cube(quantity).isel(draw=SHUFFLED).T) == expected
    assert means(X, cube(quantity).T) == expected
    stacked = cube(X).stack(sample=("chain", "draw"))
    assert means(stacked, quantity.ravel()) == expected
    series = pd.Series(quantity[0]).sort_values()
    assert means(frames(X)[0], series) == means(X[0], quantity[0])


@pytest.mark.parametrize(
    ("x", "scores", "cause"),
    [
        (frames(X)[0].iloc[SHUFFLED], frames(SCORES)[0], "by number or by place"),
        (frames(X)[0][1:-1], frames(SCORES)[0][2:], "2 is in the place of 1"),
        (frames(X), frames(SCORES, ["b", "c", "d"]), "'b' is in the place of 'a'"),
        ([frames(X)[0], frames(X, ["u", "v", "w"])[1]], SCORES, "chain 1: x has the parameter 'u'"),
        (X, [frames(SCORES)[0], frames(SCORES)[1].iloc[:, TURNED]], "pass `names`"),
        (cube(X).stack(sample=("draw", "chain")), SCORES, "back and forth"),
        (xr.DataArray(X, dims=("draw", "i", "j")), SCORES, "name that of its chains"),
        (cube(X).to_dataset(name="mu"), SCORES, "to_stacked_array"),
        (np.broadcast_to(0.0, (5_000_000, 1, 1)), SCORES, "5,000,000 chains, and the limit"),
    ],
)
def test_what_is_unclear_is_refused(x, scores, cause):
    with pytest.raises(ValueError, match=cause):
        ksdmon.ksd(x, scores)


def test_masked_rows_keep_their_mask():
    masked = np.ma.masked_equal(X, X[1, 9, 0])
    rows = [list(chain) for chain in masked]
    for x, scores in ((rows, SCORES), (X, rows), (list(masked), SCORES)):
        with pytest.raises(ValueError, match="chain 1, draw 9"):
            ksdmon.ksd(x, scores)
    with pytest.raises(ValueError, match="chain 0, draw 9"):
        ksdmon.ksd(rows[1], SCORES[1])
    log_density = [list(chain) for chain in np.ma.masked_less(LOG_DENSITY, 0.5)]
    unknown = np.where(LOG_DENSITY < 0.5, np.nan, LOG_DENSITY)
    assert_read_as({"log_density": unknown}, X, SCORES, log_density=log_density)


@pytest.mark.parametrize("names", [NAMES, ()])
def test_a_push_is_matched_by_name(shared_server, names):
    x, scores = frames(X)[0], frames(SCORES)[0]
    name = f"pushed {len(names)}"
    with ksdmon.Run(name, dimension=3, parameter_names=names, server=shared_server.address) as run:
        run.push(x.iloc[0], scores.iloc[0, TURNED], log_density=np.ma.masked)
        run.push(x.iloc[1, TURNED], SCORES[0, 1, TURNED])
        run.push(x.iloc[2:20, TURNED], scores.iloc[19:1:-1])
        run.push(cube(X)[0, 20:].T, cube(SCORES)[0, 20:], log_density=LOG_DENSITY[0, 20:])
    wire = Wire(shared_server.address)
    assert wire.stored(name) == X[0].tobytes()
    assert wire.stored(name, array="scores") == SCORES[0].tobytes()
    assert np.isnan(np.frombuffer(wire.stored(name, array="log_density"))).sum() == 20


@pytest.mark.parametrize("form", ["score[{}]".format, "grad({})".format, str.upper])
def test_scores_are_matched_whatever_stands_around_their_names(form):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    assert ksdmon.ksd(x, -x[list("cba")].rename(columns=form)) == ksdmon.ksd(x, -x)


def test_scores_whose_names_agree_only_in_part_are_refused():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    with pytest.raises(ValueError, match="'cc' is in the place of 'b'"):
        ksdmon.ksd(x, -x.set_axis(["a", "cc", "bb"], axis=1))
