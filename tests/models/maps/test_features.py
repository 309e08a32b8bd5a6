"""Features as a learned prior."""

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, N, covered, random_rows
from scipy.linalg import block_diag

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.features import Features, Table, checked
from frft_engine.models.maps.beliefs import Widths
from frft_engine.models.maps.priors import Regression
from frft_engine.simulation import mixture

ERRORS = {"noise": 0.05, "guesses": 0.1}
MANY = 200


def world(seed, residual=0.0, n=MANY):
    """Eight features, of which three matter."""
    rng = np.random.default_rng([seed, 8])
    features = rng.normal(size=(n, 8))
    return features[:, :3] @ rng.normal(size=(3, 2)) + residual * rng.normal(size=(n, 2)), features


@pytest.fixture(scope="module")
def linear():
    truth, features = world(0, n=MANY + 50)
    rows = random_rows(truth[:MANY], 600, **ERRORS)
    return truth, features, rows, fe.fit(rows, features=features[:MANY])


def test_they_stand_in_for_many_answers_and_place_unseen_items(linear):
    truth, features, rows, fit = linear
    assert mean_tau_ap(truth[:MANY], fe.embed(rows, n_items=MANY)) < 0.5
    assert mean_tau_ap(truth[:MANY], fit.embedding) > 0.88
    assert mean_tau_ap(truth, np.r_[fit.embedding, fit.place(features[MANY:])]) > 0.88
    assert fit.explained > 0.95
    assert fit.place(features[:MANY]) == pytest.approx(fit.embedding, abs=0.15)
    assert fit.place(features[3]) == pytest.approx(fit.place(features[:MANY])[3:4])


def test_units_constants_and_the_way_they_are_given_do_not_matter(linear):
    _, features, rows, fit = linear
    other = np.c_[features[:MANY] * 10.0 ** np.arange(-120, 120, 30), np.full(MANY, 0.1)]
    other[:, 4] += 1e6
    by_item = dict(reversed(list(enumerate(other))))
    assert mean_tau_ap(fit.embedding, fe.embed(rows, features=by_item)) > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "count"), [(3, 1500), (40, 300), (400, 300)])
def test_pure_noise_costs_next_to_nothing(columns, count):
    losses = []
    for seed in range(4):
        truth = mixture(N, 2, seed=seed)
        rows = random_rows(truth, count, seed=seed, **ERRORS)
        fit = fe.fit(rows, features=np.random.default_rng(seed).random((N, columns)))
        losses.append(mean_tau_ap(truth, fe.embed(rows)) - mean_tau_ap(truth, fit.embedding))
        assert columns > 3 or fit.explained < 0.35
    assert np.mean(losses) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{}, {"question": "odd_one_out"}])
def test_spare_dimensions_do_no_harm(kind):
    rows = random_rows(TRUTH, 800, noise=0.1, guesses=0.1, **kind)
    fit = fe.fit(rows, dim=4, features=TRUTH, **kind)
    assert mean_tau_ap(TRUTH, fit.embedding) > 0.9
    assert fit.noise == pytest.approx(0.1, abs=0.04)


@pytest.mark.slow
def test_the_share_is_learned_and_features_give_way_to_answers():
    truth, features = world(1, residual=0.8)
    fit = fe.fit(random_rows(truth, 8000, **ERRORS), features=features)
    best_linear = features @ np.linalg.lstsq(features, truth)[0]
    assert fit.explained == pytest.approx(best_linear.var(0).sum() / truth.var(0).sum(), abs=0.1)
    assert mean_tau_ap(truth, fit.embedding) > mean_tau_ap(truth, best_linear) + 0.3
    assert 0.88 <= covered(truth, fit) <= 0.99


@pytest.mark.slow
def test_an_item_that_no_answer_names_is_as_uncertain_as_the_residual_makes_it():
    truth, features = world(2, residual=0.4)
    fit = fe.fit(random_rows(truth[:100], 4000, **ERRORS), features=features)
    assert fit.uncertainty[100:].min() > 1.5 * np.median(fit.uncertainty[:100])
    assert 0.88 <= covered(truth, fit) <= 0.99


@pytest.mark.parametrize("columns", [4, 50])
def test_the_regression_equals_a_gaussian_process_written_out(columns):
    rng, n = np.random.default_rng(0), 12
    components = Features(rng.normal(size=(n, columns))).components
    precision = rng.uniform(0, 9, (n, 1, 1)) * np.array([[2, 0.5], [0.5, 1]])
    mean, force = rng.normal(size=(2, n, 2))
    regress = Regression(components, np.eye(2), Widths(0.7), precision)
    found_mean, found_covariance = regress(mean, force, precision)
    prior = np.kron(0.7 * components @ components.T + 0.3 * np.eye(n), np.eye(2))
    covariance = np.linalg.inv(np.linalg.inv(prior) + block_diag(*precision))
    expected = covariance @ (force.ravel() + block_diag(*precision) @ mean.ravel())
    assert found_mean.ravel() == pytest.approx(expected, abs=1e-3)
    assert np.einsum("nii->ni", found_covariance).ravel() == pytest.approx(
        covariance.diagonal(), rel=0.05
    )


def test_features_that_tell_no_items_apart_change_nothing():
    rows = random_rows(TRUTH, 500, **ERRORS)
    fit = fe.fit(rows, features=np.ones((N, 3)))
    assert np.array_equal(fit.embedding, fe.embed(rows, method="noise_aware"))
    assert (fit.explained, fit.place([[1, 2, 3]]).tolist()) == (0, [[0, 0]])


def test_a_table_is_converted_once():
    class Rows:
        conversions = 0

        def __array__(self, dtype=None, copy=None):
            self.conversions += 1
            return TRUTH

    table = Table(Rows())
    assert np.array_equal(checked(table, range(table.count())).values, TRUTH)
    assert table.rows.conversions == 1


def test_pandas_goes_by_labels():
    def stored(items, features):
        session = fe.Session(items, strategy="bayes", features=features)
        return session._engine.state.roster.features.values.ravel().tolist()  # noqa: SLF001

    frame = pd.DataFrame({"size": [10, 11, 12]})
    assert stored(list("abc"), frame) == stored([5, 6, 7], frame) == [10, 11, 12]
    assert stored([2, 1, 0], frame) == [12, 11, 10]
    assert stored(list("abc"), frame.assign(Item=list("cba"))) == [12, 11, 10]
    assert stored(list("abc"), pd.Series([10, 11, 12], list("cba"))) == [12, 11, 10]
    frame = pd.DataFrame(TRUTH, columns=["x", "y"])
    fit = fe.fit(random_rows(TRUTH, 200, **ERRORS), features=frame)
    assert np.array_equal(fit.place(frame[["y", "x"]]), fit.place(TRUTH))
    assert np.array_equal(fit.place(frame.loc[3, ["y", "x"]]), fit.place(TRUTH[3]))


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones((2, 2)), "2 rows for 3 items"),
        ([[1, 2], [3, np.nan], [5, 6]], r"row 1 \(item 'elm'\), column 1: nan is not"),
        ([[1, 2], [3, None], [5, 6]], "row 1.*column 1"),
        ([[1, 2], [3], [5, 6]], "equally long rows"),
        ([["a"], ["b"], ["c"]], "rows of numbers"),
        ({"ash": [1], "elm": [2], "fir": [3], "oak": [4]}, "no item 'oak'"),
        ({"ash": [1], "elm": [2]}, "no row for item 'fir'"),
        ({}, "a row of numbers per item"),
        (np.zeros((3, 9000)), "past the limit of 8,192 columns"),
        (np.zeros((3, 0)), "a row of numbers per item"),
        ("nowhere.csv", "no file of features nowhere.csv"),
    ],
)
def test_bad_features(features, message):
    with pytest.raises(fe.InputError, match=message):
        fe.Session(["ash", "elm", "fir"], strategy="bayes", features=features)


def test_what_cannot_be_done_with_them(linear):
    _, features, rows, fit = linear
    for call, message in (
        (lambda: fit.place(features[:, :5]), "5 columns, where the other items have 8"),
        (lambda: fe.fit(rows, n_items=MANY).place(features), "no features to place"),
        (lambda: fe.fit(rows, features=features, method="soe"), "SOE cannot use features"),
        (lambda: fe.fit(rows, features=features[:9]), "9 rows for 200 items"),
        (
            lambda: fe.Session(N, strategy="frft", features=TRUTH),
            "frft cannot use features; use .* bayes",
        ),
    ):
        with pytest.raises(fe.InputError, match=message):
            call()
