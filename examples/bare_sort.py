"""Drive a sort by hand: it yields a pair, and you send whether the first goes before the second."""

from frft_engine.sorts import splaysort

sort = splaysort(["ash", "elm", "pine", "birch", "fir", "willow", "juniper"])
try:
    a, b = next(sort)
    while True:
        print(f"is {a} shorter than {b}?")
        a, b = sort.send(len(a) < len(b))
except StopIteration as finished:
    print(finished.value)
