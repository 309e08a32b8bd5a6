"""What the texts of a map's report and of an order's share. docs/report.md has the verdicts."""

from typing import Any

from frft_engine.common.wording import counted
from frft_engine.report.summary import left_out

HALVES_HOLD = 0.8  # under this correlation, halves of adaptive answers say nothing of the whole
AMPLE_PER_ITEM = 40  # with so many answers an item, even very noisy ones beat chance
MAY_BE_GUESSES = "The answers may be guesses. Find out why before you collect more."
FEW_OR_GUESSES = "Either the answers are far too few, or they are guesses."

Figures = dict[str, Any]


def is_ample(figures: Figures) -> bool:
    return bool(figures["answers_used"] >= AMPLE_PER_ITEM * len(figures["items"]))


def is_understated(figures: Figures) -> bool:
    """Is split-half reliability too low? Half of a set of near-ties may give no fit at all."""
    return bool(figures["adaptive"] and figures["reliability"]["halves"] < HALVES_HOLD)


def split_half(figures: Figures, compared: str, doubt: str | None) -> str:
    """`compared` is what correlates between the halves. `doubt` leads, if all may be chance."""
    found = figures["reliability"]
    halves = f"{compared} of two halves of the {found['split_by']}s correlate at r = "
    halves += f"{found['halves']:.2f}"
    if found["splits"] > 1:
        halves += f", on average over {counted(found['splits'], 'split')}"
    if doubt:
        return f"{doubt} {halves}" + (
            ", as chance may give." if abs(found["halves"]) < HALVES_HOLD else "."
        )
    if is_understated(figures):
        return (
            "Split-half reliability cannot be told from these answers. Their questions were chosen "
            f"adaptively, so each half needs the other. {halves}, which understates the whole."
        )
    text = f"Split-half reliability is {found['value']:.2f}. {halves}."
    if figures["explained"] is not None:
        text += " Both halves had the features, which raises it."
    return text


def collection(figures: Figures, task: str, selection: str | None) -> list[str]:
    """The methods' first sentences. Each answer said `task`, and questions were `selection`."""
    people, items = figures["participants"], counted(len(figures["items"]), "item")
    source = f" from {counted(len(people), 'participant')}" if people else ""
    found = [
        f"We collected {counted(figures['answers_given'], 'answer')}{source} about {items}; "
        f"each said {task}."
    ]
    if selection:
        found.append(f"Questions were {selection}.")
    if excluded := sum(person["excluded"] for person in people):
        found.append(f"We excluded {counted(excluded, 'participant')} [state why].")
    if unused := left_out(figures):
        found.append(f"The analysis uses {figures['answers_used']:,} answers (left out: {unused}).")
    return found


def cross_validation(figures: Figures, left: str, fits: str) -> str:
    """A fifth of the `left` were left out at a time, and `fits` made of the others."""
    accuracy = figures["accuracy_by_answers"][-1]
    scored = "answers to random questions" if figures["scores_random_only"] else "answers"
    return (
        f"In cross-validation, with a fifth of the {left} left out at a time, {fits} "
        f"predicted {accuracy['value']:.1%} of {accuracy['count']:,} left-out {scored} (95% "
        f"interval {accuracy['low']:.1%} to {accuracy['high']:.1%}; "
        f"chance {figures['chance']:.0%})."
    )
