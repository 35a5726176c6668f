import re
from operator import eq, ge, lt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dice_widget import DiceExplainer
from tests.analysis import truths
from tests.analysis.truths import each_seed, uniform

N_ROWS = 600


def mixed(seed=0):
    rng = np.random.default_rng(seed)
    X = uniform(N_ROWS, 2, seed)
    days = pd.to_timedelta(rng.integers(0, 730, N_ROWS), "D")
    seconds = pd.to_timedelta(rng.integers(0, 40 * 3600, N_ROWS), "s")
    return X.assign(
        hour=rng.integers(0, 24, N_ROWS),
        workday=rng.integers(0, 2, N_ROWS),
        flag=rng.random(N_ROWS) < 0.4,
        tenths=(rng.integers(0, 11, N_ROWS) / 10).astype("f4"),
        income=rng.uniform(0, 200_000, N_ROWS),
        gappy=np.where(rng.random(N_ROWS) < 0.2, np.nan, rng.uniform(0, 10, N_ROWS)),
        island=rng.choice(["Biscoe", "Dream", "Torgersen"], N_ROWS),
        letter=rng.choice(np.array([*"abcdefg", None]), N_ROWS),
        day=pd.Timestamp("2020-01-01") + days,
        moment=pd.Timestamp("2021-03-27", tz="Europe/Paris") + seconds,
        wait=seconds,
    )


def regions_for(slope, X, **options):
    explainer = DiceExplainer(lambda X: X.x1 * slope(X), X, **options)
    return explainer.regions("x1", grid_resolution=4)


def as_typed(column, text):
    if column.dtype.kind == "M":
        return pd.Timestamp(text, tz=column.dt.tz)
    return pd.Timedelta(text) if column.dtype.kind == "m" else float(text)


def meets(X, clause):
    """A clause of a rule, read as a user would type it into pandas."""
    if found := re.fullmatch(r"(\w+) is (not |neither )?(.+)", clause):
        names = X[found[1]].map(lambda level: "missing" if pd.isna(level) else str(level))
        return names.isin(re.split(", | or | nor ", found[3])) ^ bool(found[2])
    low, name, sign, bound, missing = re.fullmatch(
        r"(?:(.+) ≤ )?(\w+) ([<≥=]) (.+?)( or missing)?", clause
    ).groups()
    column = X[name]
    inside = {"<": lt, "≥": ge, "=": eq}[sign](column, as_typed(column, bound))
    inside &= column >= as_typed(column, low) if low else True
    return inside | (column.isna() & bool(missing))


def selected(X, rule):
    clauses = [meets(X, clause.strip("()")) for clause in rule.split(" and ")]
    return np.flatnonzero(np.all(clauses, axis=0))


@pytest.mark.parametrize(
    ("slope", "rules"),
    [
        (lambda X: X.workday, ["workday = 0", "workday = 1"]),
        (lambda X: X.flag, ["flag is False", "flag is True"]),
        (lambda X: X.hour > 6, ["hour < 7", "hour ≥ 7"]),
        (lambda X: X.hour.between(9, 16), ["hour < 9", "9 ≤ hour < 17", "hour ≥ 17"]),
        (lambda X: X.income >= 50_000, ["income < 50000", "income ≥ 50000"]),
        (lambda X: X.island == "Torgersen", ["island is Biscoe or Dream", "island is Torgersen"]),
        (lambda X: X.letter == "c", ["letter is c", "letter is not c"]),
        (
            lambda X: X.letter.isna() | (X.letter == "a"),
            ["letter is a or missing", "letter is neither a nor missing"],
        ),
        (lambda X: X.gappy.isna(), ["gappy is not missing", "gappy is missing"]),
        (lambda X: X.gappy >= 4, ["gappy < 4 or missing", "gappy ≥ 4"]),
        (lambda X: X.gappy < 4, ["gappy < 4", "gappy ≥ 4 or missing"]),
        (lambda X: X.day >= "2021-01-01", ["day < 2021-01-01", "day ≥ 2021-01-01"]),
        (
            lambda X: X.moment >= "2021-03-28 09:00",
            ["moment < 2021-03-28 09:00", "moment ≥ 2021-03-28 09:00"],
        ),
        (lambda X: X.wait >= "12h", ["wait < 12 hours", "wait ≥ 12 hours"]),
        (
            lambda X: X.workday * (X.island != "Dream"),
            [
                "workday = 0",
                "workday = 1 and (island is Biscoe or Torgersen)",
                "workday = 1 and island is Dream",
            ],
        ),
    ],
)
def test_rules_are_short_and_in_the_terms_of_the_table(slope, rules):
    X = mixed()
    regions = regions_for(slope, X)
    assert sorted(region.rule for region in regions) == sorted(rules)
    assert sum(region.removed for region in regions) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(25))
def test_the_printed_rules_select_exactly_the_rows(seed):
    X, rng = mixed(seed), np.random.default_rng(seed)
    marked = {name: X[name].dropna().sample(3, random_state=seed) for name in X.columns[1:]}
    chosen = rng.choice(list(marked), 3, replace=False)

    def side(column, marks):
        if column.name in ("flag", "workday", "island", "letter"):
            return column.isin(marks.iloc[: 3 if column.name == "letter" else 1])
        return column >= marks.sort_values().iloc[1]

    regions = regions_for(lambda X: sum(1.0 * side(X[name], marked[name]) for name in chosen), X)
    assert 2 <= len(regions) <= 4
    for region in regions:
        assert_array_equal(selected(X, region.rule), region.rows, err_msg=region.rule)
    assert_array_equal(np.sort(np.concatenate([r.rows for r in regions])), np.arange(N_ROWS))


@pytest.mark.parametrize("tenth", range(2, 10))
def test_a_float32_threshold_means_the_same_in_either_precision(tenth):
    X = mixed()
    low, _ = regions_for(lambda X: X.tenths > tenth / 10 - 0.05, X)
    for dtype in ("f4", "f8"):
        assert_array_equal(selected(X.astype({"tenths": dtype}), low.rule), low.rows)


def test_infinite_values_fall_on_the_side_that_the_rule_says():
    X = uniform(N_ROWS).assign(x2=lambda X: X.x2.mask(X.x2 > 0.5, np.inf))
    regions = regions_for(lambda X: np.isinf(X.x2), X)
    assert [region.rule for region in regions] == ["x2 < 1", "x2 = inf"]
    assert_array_equal(regions[1].rows, np.flatnonzero(np.isinf(X.x2)))


def test_a_region_has_its_share_its_own_pdp_and_what_it_removes():
    X, weights = uniform(3000), np.random.default_rng(1).exponential(size=3000)
    explainer = DiceExplainer(truths.scaled, X, sample_weight=weights, max_rows=500)
    whole, regions = explainer.effect("x1"), explainer.regions("x1")
    weights[whole.rows] = whole.curves.weights  # each stands for the rows that were not drawn
    left = 0
    for region in regions:
        assert_array_equal(region.rows, np.intersect1d(selected(X, region.rule), whole.rows))
        own = weights[region.rows]
        assert region.share == pytest.approx(own.sum() / weights[whole.rows].sum())
        slopes = 1 + X.x2.to_numpy()[region.rows]
        assert_allclose(region.effect.pdp, np.average(slopes, weights=own) * whole.grid)
        left += region.share * np.cov(slopes, aweights=own, ddof=0)
    before = np.cov(X.x2[whole.rows], aweights=weights[whole.rows], ddof=0)
    assert sum(region.removed for region in regions) == pytest.approx(1 - left / before)


def test_weights_decide_which_split_matters():
    def slope(X):
        return np.where(X.workday, X.flag, X.hour > 11)

    X = mixed()
    for heavy, name in ((1, "flag"), (0, "hour")):
        regions = regions_for(slope, X, sample_weight=np.where(X.workday == heavy, 1, 1e-3))
        assert [region.rule.split()[0] for region in regions] == [name, name]


@each_seed
@pytest.mark.parametrize("partner", ["x2", "name"])
def test_a_partner_without_pattern_makes_no_region(seed, partner):
    X = uniform(300, seed=seed).assign(name=[f"id {at}" for at in range(300)])
    noise = pd.Series(np.random.default_rng(seed).normal(size=300), X[partner])
    explainer = DiceExplainer(lambda X: X.x1 * X[partner].map(noise), X)
    assert list(explainer.partners("x1", grid_resolution=4).index) == [partner]
    assert explainer.regions("x1", grid_resolution=4) == []


def test_a_rule_lists_few_of_many_levels():
    X = uniform(2000).assign(shop=np.arange(2000) % 40)
    regions = regions_for(lambda X: X.shop * 7 % 40, X, categorical=["shop"])
    assert len(regions) > 1
    for region in regions:
        assert_array_equal(selected(X, region.rule), region.rows)
    assert sorted(len(re.findall(r"\d+", region.rule)) for region in regions)[-2] <= 6


def test_a_small_group_that_holds_the_disagreement_is_found():
    X = uniform(1000).assign(holiday=1 * (np.arange(1000) % 33 == 0))
    assert [r.rule for r in regions_for(lambda X: X.holiday, X)] == ["holiday = 0", "holiday = 1"]


@pytest.mark.parametrize("n_rows", [2, 3, 10])
def test_a_few_rows_are_too_few_to_confirm_a_split(n_rows):
    assert regions_for(lambda X: X.x2, uniform(n_rows)) == []


@each_seed
def test_two_kinds_of_day_get_their_own_peaks(seed):
    def rentals(X):
        def peak(hour, width):
            return np.exp(-(((X.hour - hour) / width) ** 2))

        return np.where(X.workday, peak(8, 1.5) + 1.2 * peak(17, 2), peak(13, 4)) * (3 + X.x2)

    X = mixed(seed)[["hour", "workday", "x1", "x2"]]
    explainer = DiceExplainer(truths.fitted(rentals, X, "booster", seed), X)
    assert explainer.partners("hour").index[0] == "workday"
    for region in explainer.regions("hour"):
        busiest = region.effect.grid[region.effect.pdp.argmax()]
        assert busiest == pytest.approx(17 if "workday = 1" in region.rule else 13, abs=1)
    assert {X.workday[r.rows].mean() for r in explainer.regions("hour")} == {0, 1}
