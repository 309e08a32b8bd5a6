"""The text of an order's report, from its figures: the verdicts, and a paper's methods."""

import math
from importlib.metadata import version
from itertools import pairwise
from typing import Any

from frft_engine.common.checks import quoted
from frft_engine.common.wording import counted, listed
from frft_engine.models.orders.units import JOD, LOGITS
from frft_engine.report import summary, text
from frft_engine.report.text import Figures

WORTHWHILE = 0.01  # the gain in the share of pairs in the right order that counts as helping
SETTLED = 0.003  # a share of swapped pairs that is too small to speak of
NOTABLE_LEAN = 0.1  # of the noise
USEFUL = 0.1  # of the scores' variance
TASKS = {
    "pair": "which of two items went first",
    "list": "in what order the first {picks} of {options} items went",
    "best_worst": "which of {options} items was best, and which worst",
}


def verdict(figures: Figures) -> dict[str, Any]:
    helps, advice = _more_answers(figures)
    found = {"order": _order(figures), "neighbours": _neighbours(figures)}
    found |= {"more_answers": advice, "reliability": _reliability(figures)}
    if figures["explained"] is not None:
        use = "in use" if figures["explained"] >= USEFUL else "of little use"
        share = f"They explain an estimated {figures['explained']:.0%} of the scores' variance."
        found["features"] = f"The features are {use}. {share}"
    if abs(lean := figures["lean"]) >= NOTABLE_LEAN * figures["noise"]:
        found["lean"] = lean_to_a_side(figures["chose_first"], lean, figures["options"])
    return found | {"more_answers_help": helps} | summary.paragraphs(figures)


def lean_to_a_side(chose_first: float, lean: float, options: int) -> str:
    side = f"to the {'left' if lean > 0 else 'right'}"
    if options > 2:
        side = f"{'to' if lean > 0 else 'away from'} the option shown first"
    return (
        f"The answers lean {side}. The option shown first won {chose_first:.0%} of the time, ties "
        f"aside; its place is worth {lean:+.2f} standard deviations. The scores allow for that."
    )


def _order(figures: Figures) -> str:
    if figures["is_divided"]:
        return "There is no one order. The participants form two camps, and this is their average."
    if not figures["shows_an_order"]:
        return "No order is shown. None predicts these answers clearly better than chance."
    if figures["groups"] > 1:
        return (
            f"There is no one order. The items fall into {figures['groups']:,} groups that no "
            "answer connects, and each is ranked by itself."
        )
    first, *others = figures["items"]
    rivals = [row["item"] for row in others if row["rank_low"] == 1]
    if not (rivals or first["differs_from_next"]):
        rivals = [others[0]["item"]]
    lead = f"{quoted(first['item'])} comes first."
    if rivals:
        lead = f"{lead[:-1]}, but not surely. It could also be {listed(rivals, most=5)}."
    share = (1 + figures["estimated_tau"]) / 2
    return f"{lead} An estimated {share:.1%} of all pairs of items are in the right order."


def _neighbours(figures: Figures) -> str:
    pairs = [(a, b) for a, b in pairwise(figures["items"]) if a["ahead_of_next"] is not None]
    clear = [
        f"{quoted(a['item'])} over {quoted(b['item'])}" for a, b in pairs if a["differs_from_next"]
    ]
    if not clear:
        return "No two neighbours clearly differ. Items further apart may: see their likely ranks."
    if len(clear) == len(pairs):
        return "All neighbours clearly differ."
    verb = "differs" if len(clear) == 1 else "differ"
    lead = f"{len(clear):,} of {len(pairs):,} pairs of neighbours clearly {verb}."
    return f"{lead} Clear: {listed(clear, str, 5)}."


def _reliability(figures: Figures) -> str:
    doubt = None if figures["shows_an_order"] else "The order is not shown to be reliable."
    halves = text.split_half(figures, "The scores", doubt)
    return f"{halves} The scale separation reliability is {figures['separation']:.2f}."


def _more_answers(figures: Figures) -> tuple[bool | None, str]:
    if figures["is_divided"]:
        return None, "Find out what divides the participants before you collect more."
    if not figures["shows_an_order"]:
        return None, text.MAY_BE_GUESSES if text.is_ample(figures) else text.FEW_OR_GUESSES
    if figures["groups"] > 1:
        advice = "Only answers across the groups could put them in one order."
        if figures["columns"]:
            advice += " To rank by a column, use frft rank --by; there are "
            advice += f"{listed(figures['columns'])}."
        return True, advice
    # Under normal errors, the share of swapped pairs is arccos(√reliability) / π.
    now, swapped = min(figures["separation"], 1 - 1e-9), (1 - figures["estimated_tau"]) / 2
    then = swapped * math.acos(math.sqrt(2 * now / (1 + now))) / math.acos(math.sqrt(now))
    if swapped < SETTLED:
        return False, "More answers would add next to nothing. The order is all but certain."
    source = ", from further participants," if len(figures["participants"]) > 1 else ""
    evidence = (
        f"Twice as many{source} would take the pairs in the right order from about "
        f"{1 - swapped:.1%} to {1 - then:.1%}."
    )
    if swapped - then >= WORTHWHILE:
        return True, f"More answers would help. {evidence}"
    return False, f"More answers of this kind would add little. {evidence}"


def methods(figures: Figures) -> str:
    task = TASKS[figures["question"]].format(**figures)
    if figures["ties"]:
        task += f", or that they were equal ({counted(figures['ties'], 'tie')})"
    selection = figures["strategy"] and f"chosen adaptively, by {figures['strategy']}"
    if figures["strategy"] == "bayes":
        selection = "chosen adaptively, to reduce the uncertainty of the order so far"
    collection = text.collection(figures, task, selection)
    if figures["are_implied"]:  # the file had rankings, and not these pairs
        items, pairs = counted(len(figures["items"]), "item"), figures["answers_given"]
        collection[0] = (
            f"We collected [how many] rankings of subsets of {items} from [how many] participants, "
            f"and took them as the {pairs:,} pairs that they imply."
        )
    return " ".join([*collection, *_fit(figures), *_validation(figures)])


def _fit(figures: Figures) -> list[str]:
    parts = ["lapses"]
    if figures["ties"]:
        parts.append("a margin for ties")
    if figures["chose_first"] is not None:
        parts.append("a bias to one side")
    found = [
        f"The items were scaled by a Thurstonian model (Thurstone, 1927) with {_and(parts)}, under "
        "a normal prior of learned variance, by expectation propagation (Minka, 2001), with "
        f"frft-engine {version('frft-engine')}."
    ]
    if figures["explained"] is not None:
        found.append("The prior's mean was a linear function of the items' features.")
    if len(figures["participants"]) > 1:
        found.append("Each participant's errors were estimated, and weighed their answers.")
    units = figures["units"]
    return [
        *found,
        "The 95% intervals allow for errors shared by the answers to a pair, or of a participant.",
        f"One standard deviation of the true scores is about {units[LOGITS]:.2f} "
        f"Bradley-Terry logits, or {units[JOD]:.2f} JOD.",
    ]


def _and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _validation(figures: Figures) -> list[str]:
    found, halves = [text.cross_validation(figures, "data", "such fits")], figures["reliability"]
    if not figures["shows_an_order"]:
        return [*found, "The answers did not clearly follow any order."]
    if figures["adaptive"] and not figures["scores_random_only"]:
        found.append("These were mostly near-ties, and so harder than random questions.")
    found.append(
        f"The scale separation reliability, from the posterior, was {figures['separation']:.2f}."
    )
    if not text.is_understated(figures):
        found.append(
            f"The scores of two halves of the {halves['split_by']}s correlated at r = "
            f"{halves['halves']:.2f} (Spearman-Brown reliability {halves['value']:.2f})."
        )
    return found
