"""The simulated participants of a scenario, who answer in turn."""

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities
from frft_engine.simulation.oracles import Oracle
from frft_engine.simulation.scenario import Scenario

MAX_PARTICIPANTS = 1000


def crowd(
    scenario: Scenario, truth: Floats | Dissimilarities, kind: Similarity, answered: int
) -> list[tuple[str | None, Oracle]]:
    """Each one's name and oracle, as they are after so many answers in all."""
    if scenario.guessers and scenario.participants is None:
        raise InputError("guessers are among the participants, so give their number too")
    named = scenario.participants is not None
    count = (
        checks.whole_number("participants", scenario.participants, 1, MAX_PARTICIPANTS)
        if named
        else 1
    )
    careful = count - checks.whole_number("guessers", scenario.guessers, 0, count)
    return [
        (
            f"p{turn + 1}" if named else None,
            Oracle(
                truth,
                noise=scenario.noise,
                lapse=scenario.lapse if turn < careful else 1 - 1 / kind.outcomes,
                lean=scenario.lean,
                question=kind.name,
                picks=kind.picks,
                seed=(scenario.seed * count + turn) % checks.MAX_STORED_INTEGER,
                answered=len(range(turn, answered, count)),
            ),
        )
        for turn in range(count)
    ]
