"""From texts, by way of a sentence-embedding model, to a map that few answers can teach.

    pip install sentence-transformers
    python from_texts.py

The model's vectors are the features. A simulated judge stands in for people: it goes by where an
animal lives and how large it is, which the model's own distances follow only loosely.
"""

import numpy as np
from sentence_transformers import SentenceTransformer

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle

HOMES = {"in the sea": 0, "by the river": 1, "in the forest": 2, "high in the sky": 3}
SIZES = {"tiny": 0, "small": 0.8, "large": 2.2, "gigantic": 3}
LOOKS = ["grey", "spotted", "shy", "noisy", "sleepy"]

animals = [(look, size, home) for look in LOOKS for size in SIZES for home in HOMES]
texts = [f"a {size}, {look} animal that lives {home}" for look, size, home in animals]
truth = np.array([(HOMES[home], SIZES[size]) for _, size, home in animals])
vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(texts)

# Nobody is asked about the sleepy ones, which come last.
asked, judge = 64, Oracle(truth, question="odd_one_out", noise=0.1, lapse=0.05)
session = fe.Session(texts[:asked], question="odd_one_out", features=vectors[:asked], budget=300)
while (q := session.ask()) is not None:
    odd = judge(*map(texts.index, q.options))  # here you would ask someone
    session.tell(q.id, texts[odd])

fit = session.fit()
placed = fit.place(vectors[asked:])
print(f"tau_AP of the model's own distances: {mean_tau_ap(truth[asked:], vectors[asked:]):.2f}")
print(f"tau_AP of texts that nobody saw: {mean_tau_ap(truth[asked:], placed):.2f}")
