import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, N, random_rows, random_triples, satisfied
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import frft_engine as fe
from frft_engine.sklearn import OrdinalEmbedding

ROWS, UNSEEN = random_triples(TRUTH, 450), random_triples(TRUTH, 200, seed=1, lapse=0.2)
LEFT_WON = np.random.default_rng(1).random(len(ROWS)) < 0.5
SHOWN = np.where(LEFT_WON[:, None], ROWS, ROWS[:, [0, 2, 1]])


def named(rows, titles=("head", "winner", "loser")):
    return pd.DataFrame(rows, columns=titles).map("item {:02}".format).iloc[:, ::-1]


def test_it_is_fit_in_other_words():
    estimator = clone(OrdinalEmbedding(3, method="soe").set_params(random_state=4))
    with pytest.raises(NotFittedError):
        estimator.score(ROWS)
    points = estimator.fit_transform(SHOWN, LEFT_WON)
    assert np.array_equal(points, fe.embed(ROWS, dim=3, method="soe", seed=4))
    estimator = pickle.loads(pickle.dumps(estimator))
    assert estimator.score(UNSEEN) == satisfied(points, UNSEEN) < 0.9
    assert estimator.score(UNSEEN, np.zeros(200, bool)) == pytest.approx(
        1 - satisfied(points, UNSEEN)
    )
    assert estimator.fit(ROWS, n_objects=N + 1).embedding_.shape == (N + 1, 3)
    pipeline = make_pipeline(OrdinalEmbedding(), StandardScaler())
    assert not hasattr(pipeline, "n_features_in_")
    assert (pipeline.fit_transform(ROWS).shape, pipeline.n_features_in_) == ((N, 2), 3)


def test_predictions_refer_to_the_options_as_they_were_given():
    estimator = OrdinalEmbedding(method="soe", random_state=0).fit(ROWS)
    assert np.array_equal(estimator.predict(SHOWN), ROWS)
    assert np.array_equal(estimator.predict(SHOWN, "list-boolean"), LEFT_WON)
    assert np.array_equal(estimator.predict(SHOWN, "list-count"), 2 * LEFT_WON - 1)
    assert estimator.fit(named(ROWS).assign(seconds=1.0)).n_features_in_ == 4
    predicted = estimator.predict(named(SHOWN, ("head", "left", "right")))
    assert predicted.tolist() == named(ROWS).iloc[:, ::-1].to_numpy().tolist()
    with pytest.raises(fe.InputError, match="none of these items"):
        estimator.score(ROWS)


@pytest.mark.slow
@pytest.mark.parametrize("given", [(SHOWN, LEFT_WON), (named(ROWS),)], ids=["X, y", "frame"])
def test_a_search_finds_that_one_dimension_is_too_few(given):
    search = GridSearchCV(OrdinalEmbedding(random_state=0), {"n_components": [1, 2]}, cv=3)
    assert search.fit(*given).best_params_ == {"n_components": 2}
    assert search.best_score_ > 0.9


@pytest.mark.slow
def test_guesses_score_as_chance_and_an_item_may_be_in_a_test_fold_alone():
    guesses = np.r_[random_triples(TRUTH, 1199, lapse=0.5), [[N + 5, 0, 1]]]
    scores = cross_val_score(OrdinalEmbedding(random_state=0), guesses, cv=3, error_score="raise")
    assert 0.42 < scores.mean() < 0.58


def test_answers_of_another_kind():
    rows = random_rows(TRUTH, 300, "odd_one_out")
    answers = fe.Session(N, strategy="bayes", question="odd_one_out", answers=rows).answers()
    estimator = OrdinalEmbedding(random_state=0).fit(answers)
    assert estimator.score(answers) == estimator.score(answers.to_frame()) > 0.9
    assert estimator.n_features_in_ == 3


def test_rows_of_names_are_fitted_as_they_are_predicted():
    rows = [("a", "b", "c"), ("c", "b", "a")] * 10
    assert OrdinalEmbedding(1).fit(rows).predict([("a", "c", "b")]).tolist() == [["a", "b", "c"]]
