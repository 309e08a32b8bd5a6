"""`run` and `arun`: an oracle answers a session's questions, and may be slow, paid and unreliable.

calls   the limits of a run, and making one call: at once, in a thread, or on an event loop
supply  questions that no other run is paying for, planned ahead if calls are concurrent
runner  the loop that makes the calls and stores the answers
"""
