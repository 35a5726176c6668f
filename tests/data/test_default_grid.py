"""The default grid sees all the data, on an axis that suits it."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.analysis.stats.derivative import Change
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import make_grid
from dice_widget.data.tables.convert import copy_table

pytestmark = pytest.mark.usefixtures("no_warnings")

N = 4000
_rng = np.random.default_rng(0)
NORMAL, UNIFORM, OTHER = _rng.normal(size=N), _rng.random(N), _rng.random(N)
DAYS = pd.Series(pd.Timestamp("2020") + pd.to_timedelta((900 * UNIFORM).round(), "D"))

SHAPES = {
    "uniform": (UNIFORM, "linear"),
    "normal": (47 + 14 * NORMAL, "linear"),
    "mildly skewed": (np.exp(NORMAL / 2), "linear"),
    "small counts": (_rng.poisson(2, N), "linear"),
    "zeros and uniform": (UNIFORM * (OTHER < 0.03), "linear"),
    "dates": (DAYS, "linear"),
    "lognormal": (np.exp(2.5 * NORMAL), "log scale"),
    "large counts": (_rng.negative_binomial(0.2, 0.01, N), "log-like scale"),
    "zeros and lognormal": (np.exp(1.5 * NORMAL + 5) * (OTHER < 0.1), "log-like scale"),
    "two heavy tails": (_rng.standard_t(2, N), "log-like scale"),
    "negative": (-np.exp(2 * NORMAL), "log-like scale"),
    "heavy tails off zero": (500 + _rng.standard_t(2, N), "log-like scale around 500"),
    "a far cluster": (np.where(OTHER < 0.02, 100 + 100 * UNIFORM, UNIFORM), "log-like scale"),
}


def grid_of(column, **options):
    dataset = Dataset(copy_table(pd.DataFrame({"x": column})))
    return make_grid(dataset.full, dataset.feature("x"), **options)


@pytest.mark.parametrize("name", SHAPES)
def test_the_axis_suits_the_distribution(name):
    column, axis = SHAPES[name]
    grid = grid_of(column)
    values = grid.feature.values

    assert grid.warp.name == axis
    assert (grid.settings[0], grid.settings[-1], grid.note) == (values.min(), values.max(), "")
    assert len(grid) <= 100
    np.testing.assert_allclose(grid.warp.inverse(grid.x), grid.settings, atol=1e-9)
    between_points = values[~np.isin(values, grid.settings)]
    assert np.histogram(between_points, grid.settings)[0].max() < 0.12 * N


def test_two_heavy_tails_keep_one_hump():
    grid = grid_of(SHAPES["two heavy tails"][0])
    counts = np.histogram(grid.own_x(np.arange(N)), np.linspace(-2, 2, 6))[0]
    assert counts.argmax() == 2


def test_tight_clusters_each_get_points():
    grid = grid_of(NORMAL + 1000 * (OTHER < 0.5))
    assert (grid.settings < 5).sum() > 20 < (grid.settings > 995).sum()


@pytest.mark.parametrize(
    ("tame", "wild", "share", "note"),
    [
        (NORMAL, -999, 0.1, "10% of rows lie beyond the axis, at the far outlying value -999"),
        (np.exp(2 * NORMAL), -999, 0.02, "value -999"),
        ((5 * UNIFORM).astype(int), 99, 0.05, "value 99"),
        (NORMAL, 250, 0, "1 row lies beyond the axis, at the far outlying value 250"),
        (DAYS, pd.Timestamp("1900"), 0.05, "value 1900-01-01"),
    ],
)
def test_wild_values_are_left_off_and_named(tame, wild, share, note):
    is_wild = np.arange(N) < max(1, share * N)
    grid = grid_of(pd.Series(tame).mask(is_wild, wild))
    kept = grid.feature.values[~is_wild]

    assert grid.settings[[0, -1]].tolist() == [kept.min(), kept.max()]
    assert grid.note.endswith(note)


def test_the_tail_of_a_short_skewed_column_is_not_wild():
    notes = [grid_of(column).note for column in np.exp(2.5 * NORMAL).reshape(-1, 50)]
    assert np.mean([note != "" for note in notes]) < 0.1


def test_a_far_value_that_many_rows_hold_is_no_code():
    assert grid_of(np.where(OTHER < 0.03, 5000, UNIFORM)).settings[-1] == 5000


def test_an_effect_in_the_top_of_a_tail_is_seen():
    amount = np.exp(1.2 * NORMAL + 4)
    limit = np.quantile(amount, 0.97)
    effect = DiceExplainer(lambda X: 1.0 * (X[:, 0] > limit), np.c_[amount, OTHER]).effect(0)
    assert effect.importance == pytest.approx(np.sqrt(0.03 * 0.97), rel=0.1)


@pytest.mark.parametrize("sigma", [2, 2.5])
def test_a_skewed_feature_disagrees_where_its_rows_do(sigma):
    def model(X):
        return ((X[:, 0] > 0.08) & (X[:, 0] < 0.3)) * np.sign(X[:, 1] - 0.5)

    effect = DiceExplainer(model, np.c_[np.exp(sigma * NORMAL), OTHER]).effect(0)
    disagreeing = effect.grid[effect.change_std > 0]
    assert ((effect.grid > 0.08) & (effect.grid < 0.3)).sum() >= 6
    assert 0.04 < disagreeing.min() < 0.1
    assert 0.25 < disagreeing.max() < 0.6


@pytest.mark.parametrize("window", [0.05, "step"])
@pytest.mark.parametrize("name", ["lognormal", "heavy tails off zero", "large counts"])
def test_slopes_are_per_feature_unit_on_any_axis(name, window):
    X = np.c_[SHAPES[name][0], OTHER][:500]
    effect = DiceExplainer(lambda X: X[:, 0] * X[:, 1], X).effect(0, window=window)

    assert not effect.curves.grid.warp.is_linear
    np.testing.assert_allclose(effect.dice[:, 1:] - X[:, 1:], 0, atol=1e-6)
    np.testing.assert_allclose(effect.row_slopes(), X[:, 1], atol=1e-6)


def test_the_window_is_a_share_of_the_drawn_axis():
    X = np.c_[np.exp(2 * NORMAL), OTHER]
    effect = DiceExplainer(lambda X: np.log(X[:, 0]) * X[:, 1], X).effect(0, window=0.1)
    np.testing.assert_allclose(effect.change_std, 0.1 * np.ptp(2 * NORMAL) * OTHER.std())


def test_zoom_gives_a_finer_grid_on_a_stretch():
    grid = grid_of(UNIFORM, zoom=(0.2, 0.3), percentiles=(0.5, 1))
    np.testing.assert_allclose(grid.settings, np.linspace(0.2, 0.3, 100))
    assert grid.note == "90% of rows lie beyond the axis"
    is_inside = (UNIFORM >= 0.2) & (UNIFORM <= 0.3)
    np.testing.assert_array_equal(grid.nearest(np.arange(N)) >= 0, is_inside)


@pytest.mark.parametrize(
    ("column", "zoom", "expected"),
    [
        (np.arange(24), (5.5, 9), [6, 7, 8, 9]),
        (np.arange(1000), (996, 5000), [996, 997, 998, 999]),
        (DAYS, ("2020-03-01", "2020-03-03"), pd.date_range("2020-03-01", periods=3).tolist()),
    ],
)
def test_zoom_keeps_to_what_the_column_holds(column, zoom, expected):
    assert pd.Series(grid_of(column, zoom=zoom).values).tolist() == expected


@pytest.mark.parametrize(
    ("column", "zoom", "message"),
    [
        (UNIFORM, (0.3, 0.2), "low < high"),
        (UNIFORM, 0.3, "zoom must be a pair"),
        (UNIFORM, (5, 6), "fewer than two values"),
        (np.arange(24), (5.5, 6.5), "fewer than two values"),
        (["a", "b"], ("a", "b"), "has levels"),
    ],
)
def test_a_bad_zoom(column, zoom, message):
    with pytest.raises(ValueError, match=message):
        grid_of(column, zoom=zoom)


@pytest.mark.parametrize(("weights", "expected"), [(None, [2, 1, 1]), ([1, 2, 3, 4, 5], [3, 3, 5])])
def test_counts_cover_all_of_x(weights, expected):
    X = copy_table(pd.DataFrame({"x": [0, 0.4, 0.9, np.nan, 7]}))
    dataset = Dataset(X, sample_weight=weights, max_rows=2)
    assert dataset.counts(make_grid(X, dataset.feature("x"), [0, 1, 2])).tolist() == expected


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda grid: pickle.loads(pickle.dumps(grid))])
def test_a_grid_can_be_copied(clone):
    grid = grid_of(SHAPES["lognormal"][0])
    assert clone(grid).key == grid.key
    np.testing.assert_array_equal(clone(grid).x, grid.x)


def awkward_column(rng):
    """A mixture of heaps, clusters and tails, of any size, offset and precision."""
    size = rng.choice([2, 3, 5, 30, 400])
    draws = [rng.normal, rng.standard_cauchy, rng.exponential, lambda size: np.zeros(size)]
    parts = [
        draws[rng.integers(4)](size=size) ** rng.choice([1, 1, 5]) * 10.0 ** rng.integers(-6, 7)
        + rng.choice([0, 0, 1, -999, 1e9])
        for _ in range(3)
    ]
    column = np.choose(rng.choice(3, size, p=rng.dirichlet([0.5] * 3)), parts)
    return column.clip(-1e15, 1e15).astype(rng.choice(["f8", "f8", "f4", "i8"]))


def test_any_column_gets_a_sound_grid():
    rng = np.random.default_rng(0)
    for _ in range(300):
        column, resolution = awkward_column(rng), int(rng.choice([2, 3, 10, 100, 500]))
        if np.ptp(column) == 0:
            continue
        grid = grid_of(column, resolution=resolution)
        is_covered = (column >= grid.settings[0]) & (column <= grid.settings[-1])

        assert 2 <= len(grid) <= resolution
        assert np.isfinite(grid.x).all()
        assert (np.diff(grid.x) > 0).all()
        assert (Change(grid, 0.05).widths > 0).all()
        assert is_covered.all() == (grid.note == "")
        assert is_covered.mean() > 0.5
        assert grid.text(0) != grid.text(-1)
