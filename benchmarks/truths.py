"""Noisy problems whose interactions are known, and the learners that are fitted to them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

DESIGNS = ("independent", "correlated", "skewed", "categorical", "wide")
TASKS = ("regression", "classes")
LEARNERS = ("forest", "extra trees", "histogram booster", "LightGBM", "XGBoost", "network")
COLUMNS = [f"x{at}" for at in range(1, 11)]


@dataclass(frozen=True)
class Truth:
    """`interaction` is a function of standardised columns, and `adding` are the columns that add.

    The rest of the columns do nothing, or take a part in the interaction that is too small to
    call it clear for them.
    """

    interaction: object = None
    clear: tuple = ()
    unclear: tuple = ()
    #: The interaction's standard deviation, over that of the part that adds.
    strength: float = 1.0

    @property
    def adding(self):
        return [name for name in COLUMNS[6:9] if name not in self.clear + self.unclear]

    @property
    def harmless(self):
        """The columns that only add, or do nothing."""
        return [name for name in COLUMNS if name not in self.clear + self.unclear]


def _top(z, share):
    return z > np.quantile(z, 1 - share)


#: The thresholds were set on these,
TUNING = {
    "sum": Truth(),
    "product": Truth(lambda z: z.x1 * z.x2, ("x1", "x2")),
    "switch": Truth(lambda z: z.x1 * (z.x2 > 0), ("x1",), ("x2",)),
    "sign of a product": Truth(lambda z: z.x1 * np.sign(z.x2 * z.x3), ("x1",), ("x2", "x3")),
    "times a sum of five": Truth(
        lambda z: z.x1 * (z.x2 + z.x3 + z.x4 + z.x5 + z.x6), ("x1",), tuple(COLUMNS[1:6])
    ),
    "scaled": Truth(lambda z: z.x1 * (1 + z.x3), ("x1", "x3")),
    "subgroup of 5%": Truth(lambda z: z.x1 * _top(z.x3, 0.05), ("x1",), ("x3",)),
}
#: and these were kept for measuring.
HELD_OUT = {
    "maximum": Truth(lambda z: np.abs(z.x1 - z.x2), ("x1", "x2")),
    "wave": Truth(lambda z: np.sin(1.5 * z.x1) * z.x3, ("x1", "x3")),
    "corner": Truth(lambda z: 1.0 * ((z.x1 > 0) ^ (z.x2 > 0.3)), ("x1", "x2")),
    # Greedy trees take up this product only if it dominates.
    "strong sign of a product": Truth(
        lambda z: z.x1 * np.sign(z.x3 * z.x5), ("x1",), ("x3", "x5"), strength=4.0
    ),
    "bowl": Truth(lambda z: (z.x2**2 - 1) * np.sign(z.x4), ("x2",), ("x4",)),
}
_SHAPES = (
    lambda z: z,
    np.square,
    lambda z: np.sin(2 * z),
    lambda z: 1.0 * (z > 0.4),
    lambda z: np.maximum(z, 0),
    np.tanh,
)


@dataclass(frozen=True)
class Problem:
    truth: str
    learner: str
    task: str
    design: str
    n_rows: int
    r2: float
    seed: int

    @property
    def known(self):
        return (TUNING | HELD_OUT)[self.truth]

    def data(self, draw=0):
        """X and y. Each `draw` is another sample of the same problem."""
        rng = np.random.default_rng([self.seed, draw])
        X, z = _features(self.design, self.n_rows, rng)
        mean = self._mean(z)
        if self.task == "classes":
            return X, (rng.random(len(X)) < mean).astype(int)
        return X, mean + rng.normal(size=len(X)) / self._steepness

    def learnt(self, model, feature):
        """How much of a feature's true interaction a fitted model has taken up, from 0 to 1."""
        X, z = _features(self.design, 1000, np.random.default_rng(0))

        def interaction(predict, table):
            """What is left when two rows trade their values of the feature: 0 for a sum."""
            traded = table.assign(**{feature: table[feature].array[::-1]})
            gaps = np.asarray(predict(table)) - np.asarray(predict(traded))
            return gaps + gaps[::-1]

        classifies = self.task == "classes"
        found = interaction(
            (lambda X: model.predict_proba(X)[:, 1]) if classifies else model.predict, X
        )
        true = interaction(self._mean, z)
        return float(found @ true / (true @ true))

    @property
    def _steepness(self):
        """For classes R² is that of the latent score, whose noise is logistic."""
        return np.sqrt(self.r2 / (1 - self.r2))

    def _mean(self, z):
        shapes = np.random.default_rng(self.seed).permutation(len(_SHAPES))
        signal = _standard(
            sum(
                size * _standard(_SHAPES[shape](z[name]))
                for name, shape, size in zip(self.known.adding, shapes, (1, 0.7, 0.4), strict=False)
            )
        )
        if self.known.interaction:
            signal = _standard(signal + self.known.strength * _standard(self.known.interaction(z)))
        if self.task == "classes":
            return expit(self._steepness * signal * np.pi / np.sqrt(3))
        return signal

    def model(self):
        """An unfitted learner with its default settings."""
        return _learner(self.learner, self.task == "classes", self.seed)


def problems(truths, count, seed, sizes=(500, 2000, 5000), learners=LEARNERS):
    """`count` problems that go through every truth, learner and task, with the rest at random."""
    rng = np.random.default_rng(seed)
    settings = list(product(truths, learners, TASKS))
    order = np.concatenate([rng.permutation(len(settings)) for _ in range(count)])[:count]
    return [
        Problem(
            *settings[at],
            design=str(rng.choice(DESIGNS)),
            n_rows=int(rng.choice(sizes)),
            r2=float(rng.choice([0.5, 0.65, 0.8, 0.95])),
            seed=int(rng.integers(2**31)),
        )
        for at in order
    ]


def _standard(values):
    values = np.asarray(values, dtype=float)
    return (values - values.mean()) / values.std()


def _features(design, n_rows, rng):
    """The table, and the same columns evenly spread with variance 1, on which the truth acts."""
    normal = rng.normal(size=(n_rows, len(COLUMNS)))
    if design == "correlated":
        # In pairs, so that a harmless column often has a twin that acts.
        for first, second in [(0, 9), (6, 7), (4, 8)]:
            normal[:, second] = 0.7 * normal[:, first] + np.sqrt(0.51) * normal[:, second]
    even = (2 * ndtr(normal) - 1) * np.sqrt(3)
    cells = {"skewed": np.exp(1.2 * normal), "correlated": normal}.get(design, even.copy())
    if design == "categorical":
        for at, n_levels in [(1, 6), (3, 2), (7, 5), (9, 12)]:
            ranks = np.floor(ndtr(normal[:, at]) * n_levels).astype(int)
            even[:, at] = (ranks - (n_levels - 1) / 2) / np.sqrt((n_levels**2 - 1) / 12)
            cells[:, at] = ranks
    X = pd.DataFrame(cells, columns=COLUMNS)
    if design == "categorical":
        for name in ("x2", "x4", "x8", "x10"):
            X[name] = X[name].map(dict(enumerate("kcafhbjdlegi"))).astype("category")
    if design == "wide":
        X = X.join(pd.DataFrame(rng.normal(size=(n_rows, 20))).add_prefix("idle"))
    return X, pd.DataFrame(even, columns=COLUMNS)


def _learner(name, classifies, seed):
    import lightgbm
    import xgboost
    from sklearn import compose, ensemble, neural_network, pipeline, preprocessing

    kind = "Classifier" if classifies else "Regressor"
    if name == "LightGBM":
        return getattr(lightgbm, f"LGBM{kind}")(random_state=seed, verbose=-1, n_jobs=1)
    if name == "XGBoost":
        return getattr(xgboost, f"XGB{kind}")(random_state=seed, enable_categorical=True, n_jobs=1)
    if name == "histogram booster":
        return getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=seed)
    module, family = {
        "forest": (ensemble, "RandomForest"),
        "extra trees": (ensemble, "ExtraTrees"),
        "network": (neural_network, "MLP"),
    }[name]
    encoder = compose.make_column_transformer(
        (
            preprocessing.OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
            compose.make_column_selector(dtype_include="category"),
        ),
        remainder=preprocessing.StandardScaler(),
    )
    return pipeline.make_pipeline(encoder, getattr(module, family + kind)(random_state=seed))
