"""`run` and `arun`: an oracle answers a session's questions, and may be slow, paid and unreliable.

signals   what an oracle raises to say "wait", "do not retry" or "not this question"
calls     the limits of a run, and making one call: at once, in a thread, or on an event loop
pace      waiting, and making fewer calls at once, when the oracle asks for that
refusals  finding and retiring the items that the oracle always refuses
supply    questions that no other run is paying for, planned ahead if calls are concurrent
runner    the loop that makes the calls and stores the answers
"""
