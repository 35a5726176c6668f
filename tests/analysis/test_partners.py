import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dice_widget import DiceExplainer
from dice_widget.kernels.progress import Cancelled, watching
from tests.analysis import truths
from tests.analysis.truths import Counting, each_seed, uniform


def shares(model, X, feature="x1", between=None, **options):
    return DiceExplainer(model, X, **options).partners(feature, between).share.to_dict()


def about(expected, tolerance=0.1):
    return pytest.approx(expected, abs=tolerance)


def two_sided(X):
    return np.minimum(X.x1, 0) * X.x2 + np.maximum(X.x1, 0) * X.x3


@each_seed
def test_shares_divide_the_variance_of_the_slope(seed):
    found = shares(lambda X: X.x1 * (X.x2 + 2 * X.x3) + 9 * X.x4, uniform(1000, 4, seed))
    assert list(found) == ["x3", "x2"]
    assert found == about({"x3": 0.8, "x2": 0.2})


def test_a_stretch_has_its_own_partners():
    assert shares(two_sided, uniform()) == about({"x2": 0.5, "x3": 0.5})
    assert shares(two_sided, uniform(), between=(-1, -0.1)) == about({"x2": 1})
    assert shares(two_sided, uniform(), between=(0.1, 0.2)) == about({"x3": 1})


def test_a_stretch_where_curves_are_parallel_has_none():
    assert shares(truths.hinge, uniform(), between=(-0.8, 0.2)) == {}


def test_one_level_is_compared_with_the_rest():
    X = uniform(600).assign(kind=list("abcdefghij") * 60)

    def model(X):
        return X.x2 * (X.kind == "a") + X.x3 * (X.kind == "b")

    assert shares(model, X, "kind", ("a", "a")) == about({"x2": 1})
    assert shares(model, X, "kind", ("b", "b")) == about({"x3": 1})


def test_rows_without_weight_bring_no_partner():
    X = uniform()

    def model(X):
        return X.x1 * (X.x2 + 5 * np.maximum(X.x3, 0))

    assert next(iter(shares(model, X))) == "x3"
    assert shares(model, X, sample_weight=X.x3 < 0) == about({"x2": 1})


def test_one_hot_columns_are_shuffled_together():
    X = uniform(300).join(pd.get_dummies(list("rgb") * 100, dtype=float))

    def model(X):
        assert (X.r + X.g + X.b == 1).all()
        return X.x1 * (X.r - X.b)

    assert shares(model, X, groups={"colour": list("rgb")}) == about({"colour": 1})


def test_the_seed_alone_decides_the_answer():
    first, again, other = (shares(two_sided, uniform(), random_state=seed) for seed in (1, 1, 2))
    assert first == again
    assert first != other


@each_seed
def test_no_partner_is_lost_among_500_columns(seed):
    rng = np.random.default_rng(seed)
    X, partners = rng.uniform(-1, 1, (400, 500)), rng.choice(np.arange(1, 500), 8, replace=False)
    model = Counting(lambda X: X[:, 0] * X[:, partners].sum(axis=1) + X[:, -1])
    assert set(shares(model, X, 0)) == {f"x{at}" for at in partners}
    assert model.rows < 500 * 400 * 3  # three predictions for each row and column, all told


@each_seed
def test_rare_partners_are_found_among_20_000_sparse_columns(seed):
    rng = np.random.default_rng(seed)
    n_rows, rare = 1000, rng.choice(np.arange(1, 20_000), 2, replace=False)
    rows = [np.arange(n_rows), rng.choice(n_rows, 20, replace=False), np.arange(n_rows).repeat(10)]
    columns = [np.zeros(n_rows, int), rare.repeat(10), rng.integers(1, 20_000, 10 * n_rows)]
    cells = np.append(rng.uniform(-1, 1, n_rows), np.ones(10 * n_rows + 20))
    X = sparse.csr_matrix(
        (cells, (np.concatenate(rows), np.concatenate(columns))), (n_rows, 20_000)
    )

    def model(X):
        own, first, second = X[:, [0, *rare]].toarray().T
        return own * (first - second)

    explainer = DiceExplainer(model, X)
    assert set(explainer.partners(0, grid_resolution=5).index) == {f"x{at}" for at in rare}
    assert len(explainer.regions(0, grid_resolution=5)) > 1


def test_partners_cost_a_slow_model_less_than_the_curves_did():
    model = Counting(truths.criss_cross)
    explainer = DiceExplainer(model, uniform(2000, 8))
    assert explainer.effect("x2").verdict == "misleading"
    for_curves = model.rows
    explainer.partners("x2")
    assert 0 < model.rows - for_curves < for_curves


def test_a_cancelled_search_can_be_run_again():
    explainer = DiceExplainer(truths.criss_cross, uniform(200, 40))
    assert explainer.effect("x2").verdict == "misleading"
    seen = []

    def cancel_midway(fraction, _):
        seen.append(fraction)
        if fraction > 0.3:
            raise Cancelled

    with watching(cancel_midway), pytest.raises(Cancelled):
        explainer.partners("x2")
    assert seen == sorted(seen)
    assert list(explainer.partners("x2").index) == ["x3"]
