"""What a report concludes, and what it declines to."""

import numpy as np
import pytest
from helpers import TRUTH, N, answer, random_triples
from scipy.spatial.distance import pdist

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.cli.embed import embed
from frft_engine.cli.report import report
from frft_engine.evaluation import validation
from frft_engine.evaluation.models import MapModel
from frft_engine.evaluation.validation import split_half
from frft_engine.models.maps.data import Data
from frft_engine.report import summary
from frft_engine.report.analysis import analyse
from frft_engine.report.map_text import methods, verdict
from frft_engine.simulation import Oracle


def answers_of(count, **errors):
    return fe.Session(N, answers=random_triples(TRUTH, count, **errors), strategy="frft").answers()


@pytest.mark.parametrize("lapse", [0, 0.5])
@pytest.mark.slow
def test_forty_answers_are_too_few_to_tell(lapse):
    figures = analyse(answers_of(40, lapse=lapse), None, set())
    assert figures["verdict"]["dimensions"].startswith("There are too few answers to tell")
    assert figures["verdict"]["more_answers_help"] is not False
    # Most items are in none of the first few answers, and so are tied.
    assert figures["accuracy_by_answers"][0]["value"] > 0.3


@pytest.mark.slow
def test_no_verdict_follows_the_seed(of_300_answers):
    first = of_300_answers
    second = analyse(answers_of(300, noise=0.2, lapse=0.05), None, set(), 2)
    assert first["verdict"] == second["verdict"]
    assert first["dim_range"][1] is None
    reliability = f"r = {first['reliability']['halves']:.2f}"
    assert reliability in first["methods"]
    assert "300 answers about 20 items" in first["methods"]


@pytest.mark.parametrize(
    ("accuracies", "count", "expected"),
    [
        ([0.7, 0.8, 0.8, 0.8], 20_000, (2, 2)),
        ([0.7, 0.795, 0.8, 0.8], 20_000, (2, 3)),
        ([0.7, 0.75, 0.78, 0.8], 20_000, (4, None)),
        ([0.7, 0.8, 0.8, 0.8], 1000, (2, None)),
        ([0.5, 0.51, 0.5, 0.5], 20_000, None),
    ],
)
def test_the_range_of_dimensions(accuracies, count, expected):
    """Maps agree on all but a tenth of the answers, where each is right by its own luck."""
    rng, evenly = np.random.default_rng(0), (np.arange(count) + 0.5) / count
    hits = {}
    for dim, accuracy in enumerate(accuracies, 1):
        hits[dim] = evenly < accuracy
        doubtful = np.abs(evenly - accuracy) < 0.05
        hits[dim][doubtful] = rng.permutation(hits[dim][doubtful])
    scores = {dim: 1.6 * each for dim, each in hits.items()}  # about as they go together
    tested = validation.Tested(np.arange(count), np.arange(count), hits, scores)
    data = Data.of(TRIPLET, N, np.zeros((count, 3), int))
    assert validation.dimension_range(tested, data) == expected


@pytest.mark.slow
def test_reliability_is_the_squared_correlation_with_the_truth():
    rows = random_triples(TRUTH, 600, noise=0.3, lapse=0.05)
    found = split_half(MapModel.afresh(Data.of(TRIPLET, N, rows, None, np.arange(600) % 6), 2))
    true = np.corrcoef(pdist(TRUTH), pdist(fe.embed(rows)))[0, 1] ** 2
    assert (found.split_by, found.value) == ("participant", pytest.approx(true, abs=0.08))


@pytest.mark.slow
def test_adaptive_answers_are_not_judged_as_random_ones_would_be():
    session = fe.Session(N, strategy="bayes", budget=1200, seed=2)
    session.run(Oracle(TRUTH, noise=0.1, lapse=0.05))
    figures = analyse(session.answers(), 2, set())
    assert np.corrcoef(pdist(TRUTH), pdist(session.embedding()))[0, 1] > 0.99
    assert figures["adaptive"]
    assert figures["reliability"]["value"] > 0.85
    assert figures["verdict"]["reliability"].startswith("Split-half reliability is")
    assert figures["verdict"]["more_answers"].startswith("Accuracy cannot tell")


@pytest.fixture(scope="module")
def of_300_answers():
    return analyse(answers_of(300, noise=0.2, lapse=0.05), None, set(), 1)


@pytest.mark.parametrize(
    ("adaptive", "halves", "start"),
    [
        (True, 0.79, "Split-half reliability cannot be told"),
        (True, 0.81, "Split-half reliability is 0.90."),
        (False, 0.79, "Split-half reliability is 0.88."),
    ],
)
def test_only_adaptive_answers_whose_halves_disagree_get_no_reliability(
    of_300_answers, adaptive, halves, start
):
    found = of_300_answers["reliability"] | {"halves": halves, "value": 2 * halves / (1 + halves)}
    figures = of_300_answers | {"adaptive": adaptive, "reliability": found}
    assert verdict(figures)["reliability"].startswith(start)
    assert ("Spearman-Brown" in methods(figures)) == ("cannot" not in start)


@pytest.mark.slow
def test_copies_of_guesses_are_not_reliable():
    rows = random_triples(TRUTH, 400, lapse=0.5)
    rows = np.tile(rows[np.unique(TRIPLET.keys(rows), return_index=True)[1]], (10, 1))
    found = split_half(
        MapModel.afresh(Data.of(TRIPLET, N, rows, None, np.arange(10).repeat(len(rows) // 10)), 2)
    )
    assert (found.split_by, found.value) == ("question", pytest.approx(0, abs=0.3))


@pytest.mark.parametrize(
    ("standings", "start"),
    [
        (["all clear", "all clear"], "All clear"),
        (["not checked", "not checked"], "Participants were not checked"),
        (["all clear", "not checked"], "No participant is flagged. Not checked"),
        (["all clear", "too few answers to tell"], "No participant is flagged. Too few"),
    ],
)
def test_all_clear_is_said_only_of_people_who_were_checked(standings, start):
    people = [
        {"participant": "p", "flags": [], "excluded": False, "standing": s} for s in standings
    ]
    assert summary.standings(people).startswith(start)


@pytest.mark.slow
def test_the_command_prints_what_the_answers_cannot_tell(tmp_path, capsys):
    rows = np.r_[random_triples(TRUTH[:10], 20), 10 + random_triples(TRUTH[10:], 20)]
    np.save(tmp_path / "answers.npy", rows)
    report(tmp_path / "answers.npy", dim="2", as_json=True)
    assert "2 groups that no answer connects" in " ".join(capsys.readouterr().err.split())
    embed(tmp_path / "answers.npy")
    assert "no map predicts these answers" in capsys.readouterr().err


@pytest.mark.slow
def test_two_clear_and_unrelated_maps_are_never_called_no_different():
    studies = []
    for seed in 1, 2:
        truth = np.random.default_rng(seed).normal(size=(N, 2))
        session = fe.Session(N, strategy="bayes")
        oracle = Oracle(truth, noise=0.1, lapse=0.05)
        for turn in range(800):
            answer(session, 1, oracle, f"p{turn % 6}")
        studies.append(session.answers())
    found = fe.compare(*studies, dim=2)
    assert found.correlation < 0.3
    assert found.verdict.startswith(("The maps differ", "The answers cannot tell"))
