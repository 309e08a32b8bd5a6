"""Answer 500 questions a run, in a new process each time: python pause_and_resume.py FILE"""

import sys
from pathlib import Path

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, mixture

path = Path(sys.argv[1])
truth = mixture(40, 2)
oracle = Oracle(truth)
session = (
    fe.Session.restore(path.read_bytes())
    if path.exists()
    else fe.Session(40, dim=2, strategy="frft")
)

for _ in range(500):
    if (question := session.ask()) is None:
        print(f"finished: mean tau_AP {mean_tau_ap(truth, session.embedding()):.4f}")
        break
    session.tell(question.id, oracle(question.head, question.left, question.right))
else:
    print(f"paused at {session.progress.answers} answers; run me again")

# Write beside the file and rename, so that a crash cannot leave half a snapshot.
draft = path.with_name(path.name + ".part")
draft.write_bytes(session.snapshot())
draft.replace(path)
