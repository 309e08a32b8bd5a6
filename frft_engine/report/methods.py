"""A paragraph for a paper's methods section, filled in from a report's figures."""

from importlib.metadata import version
from typing import Any

from frft_engine.common.wording import counted
from frft_engine.models.maps.estimate import SOE
from frft_engine.report.summary import dimensions, left_out
from frft_engine.report.verdict import is_understated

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


def methods(figures: dict[str, Any]) -> str:
    return " ".join([*_collection(figures), *_fit(figures), *_validation(figures)])


def _collection(figures: dict[str, Any]) -> list[str]:
    people, items = figures["participants"], counted(len(figures["items"]), "item")
    source = f" from {counted(len(people), 'participant')}" if people else ""
    task = TASKS[figures["question"]].format(**figures)
    if figures["picks"] > 1:
        task += f", and which came next, up to {figures['picks']} picks"
    found = [
        f"We collected {counted(figures['answers_given'], 'answer')}{source} about {items}; "
        f"each said {task}."
    ]
    if figures["strategy"]:
        found.append(f"Questions were {SELECTIONS[figures['strategy']]}.")
    if excluded := sum(person["excluded"] for person in people):
        found.append(f"We excluded {counted(excluded, 'participant')} [state why].")
    if unused := left_out(figures):
        found.append(f"The analysis uses {figures['answers_used']:,} answers (left out: {unused}).")
    return found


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
    if figures["individual"]:
        found.append("Each participant could stretch the axes (Carroll and Chang, 1970).")
    return found


def _validation(figures: dict[str, Any]) -> list[str]:
    accuracy, reliability = figures["accuracy_by_answers"][-1], figures["reliability"]
    maps = "maps by a Thurstonian choice model" if figures["method"] == SOE else "such maps"
    scored = "answers to random questions" if figures["scores_random_only"] else "answers"
    found = [
        f"In cross-validation, with a fifth of the questions left out at a time, {maps} "
        f"predicted {accuracy['value']:.1%} of {accuracy['count']:,} left-out {scored} (95% "
        f"interval {accuracy['low']:.1%} to {accuracy['high']:.1%}; "
        f"chance {figures['chance']:.0%})."
    ]
    if figures["dim_range"] is None:
        return [*found, "That is not clearly above chance."]
    if figures["adaptive"] and not figures["scores_random_only"]:
        found.append("These were mostly near-ties, and so harder than random questions.")
    low, high = figures["dim_range"]
    tried = figures["accuracy_by_dim"][-1]["dim"]
    allowed = f"at least {low}" if high is None else f"{low} to {high}" if high > low else f"{low}"
    found.append(
        f"Of up to {dimensions(tried)} that were tried, cross-validation supported {allowed}."
    )
    if is_understated(figures):
        return found
    started = ", each refitted from the whole map," * figures["adaptive"]
    return [
        *found,
        f"Distances in maps of two halves of the {reliability['split_by']}s{started} correlated "
        f"at r = {reliability['halves']:.2f} (Spearman-Brown reliability "
        f"{reliability['value']:.2f}).",
    ]
