import inspect
from functools import partial

import numpy as np

from frft_engine.common import streams

STORED = {"dataset", "oracle", "shared_questions", "slots"}


def ours(seed):
    for name, stream in vars(streams).items():
        is_own = inspect.isfunction(stream) and stream.__module__ == streams.__name__
        if isinstance(stream, partial) or (is_own and name not in ("_named", "lot")):
            parameters = [
                each for each in inspect.signature(stream).parameters if each != "numbers"
            ]
            given = {"seed": seed, "participant": "p"}
            yield name, stream(*(given.get(each, 0) for each in parameters)).random()


def test_no_stream_is_one_that_a_user_would_draw_or_another_of_ours():
    small = range(6)
    seeded = {np.random.default_rng([a, b]).random() for a in range(50) for b in small}
    spawned = {child.random() for a in small for child in np.random.default_rng(a).spawn(9)}
    assert np.random.default_rng(0).random() in seeded
    for seed in small:
        firsts = dict(ours(seed))
        assert len(set(firsts.values())) == len(firsts) > 10
        assert not seeded & set(firsts.values())
        assert not spawned & {first for name, first in firsts.items() if name not in STORED}
