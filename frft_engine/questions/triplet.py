"""Is the head more like left or right?"""

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.questions.comparison import Comparison
from frft_engine.questions.kind import Shown
from frft_engine.questions.similarity import Similarity


class TripletKind(Comparison, Similarity):
    name = "triplet"
    places = "head", "left", "right"
    columns = "head", "winner", "loser"
    spans = (0, 1), (0, 2)
    title = "Which is more similar?"
    instructions = (
        "You will see one item above two others. Choose the one below that is more like the one "
        "above. Go by your first impression."
    )
    prompt = "Which is more like the one above?"

    def count(self, n: int) -> int:
        return n * (n - 1) * (n - 2) // 2

    def every(self, n: int) -> Ints:
        head, a, b = every = np.indices((n, n, n)).reshape(3, -1)
        return np.asarray(every.T[(head != a) & (head != b) & (a < b)])

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        return random_tails(rng.integers(n, size=count), n, rng)

    def draw_check(self, n: int, rng: np.random.Generator) -> Shown:
        """One option is the head itself."""
        head, other = rng.choice(n, 2, replace=False).tolist()
        return head, head, other


TRIPLET = TripletKind()


def random_tails(heads: Ints, n: int, rng: np.random.Generator) -> Ints:
    """For each head, a uniformly random pair of other items."""
    first, second = rng.integers(n - 1, size=len(heads)), rng.integers(n - 2, size=len(heads))
    second += second >= first
    return np.stack([heads, (heads + 1 + first) % n, (heads + 1 + second) % n], axis=1)
