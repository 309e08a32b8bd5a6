"""The kinds of question. A new kind is one module and one entry here."""

from frft_engine.questions.kind import Kind
from frft_engine.questions.pair import PAIR
from frft_engine.questions.triplet import TRIPLET

KINDS: dict[str, Kind] = {kind.name: kind for kind in (TRIPLET, PAIR)}
