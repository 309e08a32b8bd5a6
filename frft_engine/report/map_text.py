"""The text of a map's report, from its figures: the verdicts, and a paper's methods."""

from importlib.metadata import version
from typing import Any

from frft_engine.common.checks import quoted
from frft_engine.models.maps.data import USEFUL
from frft_engine.models.maps.estimate import SOE
from frft_engine.report import summary, text
from frft_engine.report.summary import dimensions

WORTHWHILE = 0.01  # the gain in accuracy, from doubling the answers, that counts as helping
CLEARLY_SMALL = 0.015  # a gain that is surely under this adds little
AXES_TOLD = 5
TASKS = {
    "triplet": "which of two items was more like a third",
    "odd_one_out": "which of three items was the odd one out",
    "pick": "which of {options} items was most like another",
}
SELECTIONS = {
    "bayes": "chosen adaptively, to reduce the uncertainty of the map so far",
    "frft": "chosen adaptively, by sorting the items by their distance to anchors (FRFT)",
    "crowd_kernel": "chosen adaptively, by information gain (Tamuz et al., 2011)",
    "random": "drawn at random",
    "random_tails": "drawn at random for each item in turn",
}


def verdict(figures: dict[str, Any]) -> dict[str, Any]:
    helps, advice = _more_answers(figures)
    found = {"dimensions": _dimensions(figures), "more_answers": advice, "more_answers_help": helps}
    doubt = "The map is not shown to be reliable." if _at_chance(figures) else None
    found["reliability"] = text.split_half(figures, "Distances in the maps", doubt)
    if figures["attributes"] and not _at_chance(figures):
        found["meaning"] = _meaning(figures)
    if figures["explained"] is not None:
        found["features"] = _features(figures)
    return found | summary.paragraphs(figures)


def _at_chance(figures: dict[str, Any]) -> bool:
    return figures["dim_range"] is None


def _dimensions(figures: dict[str, Any]) -> str:
    too_few = "There are too few answers to tell the number of dimensions."
    if _at_chance(figures):
        if not text.is_ample(figures):
            return f"{too_few} No map predicts them clearly better than chance."
        return "No map predicts these answers better than chance, so they show no dimension."
    low, high = figures["dim_range"]
    fewer = ", and fewer predict worse." if low > 1 else "."
    if high == low:
        found = f"The answers support {dimensions(low)}. More do not predict clearly better{fewer}"
    elif high:
        found = f"The answers support {low} to {high} dimensions. Those predict about alike{fewer}"
    elif low > 1:
        found = f"The answers need at least {dimensions(low)} so far. They do not rule out more."
    else:
        found = f"{too_few} So far, one predicts as well as more."
    if figures["dim"] != figures["best_dim"]:
        found += f" The map has {figures['dim']}, as was set."
    elif figures["dim"] != low or high not in (low, None):
        found += f" The map has {figures['dim']}."
    return found


def _features(figures: dict[str, Any]) -> str:
    if _at_chance(figures):
        return "The answers cannot tell whether the features are of use."
    share = f"They explain an estimated {figures['explained']:.0%} of the map's variance."
    use = "in use" if figures["explained"] >= USEFUL else "of little use"
    return f"The features are {use}. {share}"


def _meaning(figures: dict[str, Any]) -> str:
    found = [
        f"Axis {number} goes with {' and '.join(map(_attribute, axis['goes_with']))}."
        for number, axis in enumerate(figures["axes"], 1)
        if axis["goes_with"]
    ]
    if not found:
        return "No attribute clearly goes with any axis."
    if len(found) > AXES_TOLD:
        found[AXES_TOLD:] = ["The table of axes has the others."]
    if figures["explained"] is not None:
        found.append("Features were fitted, which raises their correlations.")
    return " ".join(found)


def _attribute(found: dict[str, Any]) -> str:
    if not found["from_to"]:
        return f"{quoted(found['attribute'])} (r = {found['strength']:.2f})"
    low, high = map(quoted, found["from_to"])
    return f"{quoted(found['attribute'])} (from {low} to {high}; eta = {found['strength']:.2f})"


def _more_answers(figures: dict[str, Any]) -> tuple[bool | None, str]:
    gain, (half, whole) = figures["gain_from_last_doubling"], figures["accuracy_by_answers"][-2:]
    evidence = (
        f"Doubling them, from {half['answers']:,} to {whole['answers']:,}, took cross-validated "
        f"accuracy from {half['value']:.1%} to {whole['value']:.1%}."
    )
    if top := figures["ceiling"]:
        evidence += f" Disagreement on repeated questions caps it at about {top['accuracy']:.0%}."
    if _at_chance(figures) and text.is_ample(figures):
        return None, text.MAY_BE_GUESSES
    if figures["adaptive"] and not figures["scores_random_only"]:
        return None, (
            "Accuracy cannot tell whether more answers would help. The questions were chosen to be "
            "near-ties, and too few were random. The map's estimated tau_AP with the true one "
            f"is {figures['estimated_tau_ap']:.2f}, where 1 is perfect."
        )
    if _at_chance(figures):
        return None, text.FEW_OR_GUESSES
    if gain["low"] > 0 and gain["value"] >= WORTHWHILE:
        return True, f"More answers would help. {evidence}"
    # With few answers, accuracy can fall by luck as they double.
    if max(gain["high"], gain["high"] - gain["value"]) < CLEARLY_SMALL:
        return False, f"More answers of this kind would add little. {evidence}"
    return None, f"There are too few answers to tell whether more would help. {evidence}"


def methods(figures: dict[str, Any]) -> str:
    task = TASKS[figures["question"]].format(**figures)
    if figures["picks"] > 1:
        task += f", and which came next, up to {figures['picks']} picks"
    collection = text.collection(figures, task, SELECTIONS.get(figures["strategy"]))
    return " ".join([*collection, *_fit(figures), *_validation(figures)])


def _fit(figures: dict[str, Any]) -> list[str]:
    model = (
        "soft ordinal embedding (Terada and von Luxburg, 2014)"
        if figures["method"] == SOE
        else "a Thurstonian choice model with lapses, fitted by expectation propagation (Minka, "
        "2001)"
    )
    found = [
        f"The items were embedded in {dimensions(figures['dim'])} of Euclidean space by {model}, "
        f"with frft-engine {version('frft-engine')}."
    ]
    if figures["explained"] is not None:
        found.append("The prior on their positions was a linear function of their features.")
    if figures["rotated"]:
        found.append("The axes were rotated towards independent components (Hyvärinen, 1999).")
    if figures["individual"]:
        found.append("Each participant could stretch the axes (Carroll and Chang, 1970).")
    return found


def _validation(figures: dict[str, Any]) -> list[str]:
    maps = "maps by a Thurstonian choice model" if figures["method"] == SOE else "such maps"
    found, reliability = [text.cross_validation(figures, "questions", maps)], figures["reliability"]
    if _at_chance(figures):
        return [*found, "That is not clearly above chance."]
    if figures["adaptive"] and not figures["scores_random_only"]:
        found.append("These were mostly near-ties, and so harder than random questions.")
    low, high = figures["dim_range"]
    tried = figures["accuracy_by_dim"][-1]["dim"]
    allowed = f"at least {low}"
    if high is not None:
        allowed = f"{low} to {high}" if high > low else f"{low}"
    found.append(
        f"Of up to {dimensions(tried)} that were tried, cross-validation supported {allowed}."
    )
    if text.is_understated(figures):
        return found
    started = ", each refitted from the whole map," if figures["adaptive"] else ""
    return [
        *found,
        f"Distances in maps of two halves of the {reliability['split_by']}s{started} correlated "
        f"at r = {reliability['halves']:.2f} (Spearman-Brown reliability "
        f"{reliability['value']:.2f}).",
    ]
