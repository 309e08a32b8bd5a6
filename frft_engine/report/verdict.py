"""A report's conclusions in plain words."""

from typing import Any

from frft_engine.common.wording import counted
from frft_engine.models.maps.data import USEFUL
from frft_engine.report import summary
from frft_engine.report.summary import dimensions

WORTHWHILE = 0.01  # the gain in accuracy, from doubling the answers, that counts as helping
CLEARLY_SMALL = 0.015
HALVES_HOLD = 0.8
AMPLE_PER_ITEM = 40  # answers, with which even very noisy ones beat chance


def verdict(figures: dict[str, Any]) -> dict[str, Any]:
    helps, advice = _more_answers(figures)
    found = {"dimensions": _dimensions(figures), "more_answers": advice, "more_answers_help": helps}
    found["reliability"] = _reliability(figures)
    if figures["explained"] is not None:
        found["features"] = _features(figures)
    return found | summary.paragraphs(figures)


def _at_chance(figures: dict[str, Any]) -> bool:
    return figures["dim_range"] is None


def _is_ample(figures: dict[str, Any]) -> bool:
    return bool(figures["answers"] >= AMPLE_PER_ITEM * len(figures["items"]))


def _dimensions(figures: dict[str, Any]) -> str:
    too_few = "There are too few answers to tell the number of dimensions."
    if _at_chance(figures):
        if not _is_ample(figures):
            return f"{too_few} No map predicts them clearly better than chance."
        return "No map predicts these answers better than chance, so they show no dimension."
    low, high = figures["dim_range"]
    fewer = ", and fewer predict worse." if low > 1 else "."
    if high == low:
        text = f"The answers support {dimensions(low)}. More do not predict clearly better{fewer}"
    elif high:
        text = f"The answers support {low} to {high} dimensions. Those predict about alike{fewer}"
    elif low > 1:
        text = f"The answers need at least {dimensions(low)} so far. They do not rule out more."
    else:
        text = f"{too_few} So far, one predicts as well as more."
    if figures["dim"] != figures["best_dim"]:
        text += f" The map has {figures['dim']}, as asked."
    elif figures["dim"] != low or high not in (low, None):
        text += f" The map has {figures['dim']}."
    return text


def _features(figures: dict[str, Any]) -> str:
    if _at_chance(figures):
        return "The answers cannot tell whether the features are of use."
    share = f"They explain an estimated {figures['explained']:.0%} of the map's variance."
    use = "in use" if figures["explained"] >= USEFUL else "of little use"
    return f"The features are {use}. {share}"


def is_understated(figures: dict[str, Any]) -> bool:
    """Half of a set of near-ties can fail to hold a map that the whole holds well."""
    return bool(figures["adaptive"] and figures["reliability"]["halves"] < HALVES_HOLD)


def _reliability(figures: dict[str, Any]) -> str:
    found = figures["reliability"]
    halves = f"Distances in the maps of two halves of the {found['split_by']}s correlate at r = "
    halves += f"{found['halves']:.2f}"
    if found["splits"] > 1:
        halves += f", on average over {counted(found['splits'], 'split')}"
    if _at_chance(figures):
        return f"The map is not shown to be reliable. {halves}, as chance may give."
    if is_understated(figures):
        return (
            "Split-half reliability cannot be told from these answers. Their questions were chosen "
            f"adaptively, so each half needs the other. {halves}, which understates the whole."
        )
    shared = " Both halves had the features, which raises it." * (figures["explained"] is not None)
    return f"Split-half reliability is {found['value']:.2f}. {halves}.{shared}"


def _more_answers(figures: dict[str, Any]) -> tuple[bool | None, str]:
    gain, (half, whole) = figures["gain_from_last_doubling"], figures["accuracy_by_answers"][-2:]
    evidence = (
        f"Doubling them, from {half['answers']:,} to {whole['answers']:,}, took cross-validated "
        f"accuracy from {half['value']:.1%} to {whole['value']:.1%}."
    )
    if top := figures["ceiling"]:
        evidence += f" Disagreement on repeated questions caps it at about {top['accuracy']:.0%}."
    if _at_chance(figures) and _is_ample(figures):
        return None, "The answers may be guesses. Find out why before you collect more."
    if figures["adaptive"] and not figures["scores_random_only"]:
        return None, (
            "Accuracy cannot tell whether more answers would help. The questions were chosen to be "
            "near-ties, and too few were random. If the map has dimensions enough, its estimated "
            f"tau_AP with the true one is {figures['estimated_tau_ap']:.2f}, where 1 is perfect."
        )
    if _at_chance(figures):
        return None, "Either the answers are far too few, or they are guesses."
    if gain["low"] > 0 and gain["value"] >= WORTHWHILE:
        return True, f"More answers would help. {evidence}"
    # With few answers, accuracy can fall by luck as they double.
    if max(gain["high"], gain["high"] - gain["value"]) < CLEARLY_SMALL:
        return False, f"More answers of this kind would add little. {evidence}"
    return None, f"There are too few answers to tell whether more would help. {evidence}"
