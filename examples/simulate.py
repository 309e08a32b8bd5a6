"""Recover the 500 cities from a simulated participant who never errs."""

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cities

truth = cities()
session = fe.Session(len(truth), dim=3, strategy="frft")
session.run(Oracle(truth))

print(f"{session.progress.answers} answers, {len(session.progress.anchors)} anchors")
print(f"stopped by: {session.stop_reason}")
print(f"mean tau_AP: {mean_tau_ap(truth, session.embedding()):.4f}")
