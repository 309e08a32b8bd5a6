"""`run` and `arun`: an oracle answers a session's questions, and may be slow, paid and unreliable.

terms      how many calls, how long each may take, and how often to try again
calls      making one: at once, in a thread, or on an event loop
supply     questions that no other run is paying for
undecided  when "cannot tell" is believed
runner     the loop that joins the four
bar        its progress
"""
