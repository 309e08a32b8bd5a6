"""A report's conclusions in plain words."""

from typing import Any

from frft_engine.embedding.data import USEFUL

WORTHWHILE = 0.005  # the gain in accuracy, from doubling the answers, that counts as helping
CLEARLY_SMALL = 0.015


def verdict(figures: dict[str, Any]) -> dict[str, Any]:
    helps, advice = _more_answers(figures)
    found = {"dimensions": _dimensions(figures), "more_answers": advice, "more_answers_help": helps}
    if figures["explained"] is not None:
        found["features"] = _features(figures)
    flagged = sum(bool(p["flags"]) and not p["excluded"] for p in figures["participants"])
    if flagged:
        found["participants"] = (
            f"{flagged} of {len(figures['participants'])} participants look{'s' * (flagged == 1)} "
            "doubtful. Check the table of participants; --exclude refits without them."
        )
    return found


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def dimensions(count: int) -> str:
    return counted(count, "dimension")


def _at_chance(figures: dict[str, Any]) -> bool:
    rows = *figures["accuracy_by_dim"], figures["accuracy_by_answers"][-1]
    return all(row["low"] <= figures["chance"] + 0.01 for row in rows)


def _dimensions(figures: dict[str, Any]) -> str:
    best, tried = figures["best_dim"], figures["accuracy_by_dim"][-1]["dim"]
    if _at_chance(figures):
        return "No map predicts these answers better than chance, so they show no dimension."
    if best == tried:
        text = f"The answers need at least {dimensions(best)}. That is the most that were tried."
    else:
        text = f"The answers support {dimensions(best)}. More do not predict clearly better"
        text += ", and fewer predict worse." if best > 1 else "."
    if figures["dim"] != best:
        text += f" The map below has {figures['dim']}, as asked."
    return text


def _features(figures: dict[str, Any]) -> str:
    if _at_chance(figures):
        return "The answers cannot tell whether the features are of use."
    share = f"They explain an estimated {figures['explained']:.0%} of the map's variance."
    use = "in use" if figures["explained"] >= USEFUL else "of little use"
    return f"The features are {use}. {share}"


def _more_answers(figures: dict[str, Any]) -> tuple[bool | None, str]:
    gain, (half, whole) = figures["gain_from_last_doubling"], figures["accuracy_by_answers"][-2:]
    evidence = (
        f"Doubling them, from {half['answers']:,} to {whole['answers']:,}, took held-out accuracy "
        f"from {half['value']:.1%} to {whole['value']:.1%}."
    )
    if top := figures["ceiling"]:
        evidence += f" Disagreement on repeated questions caps it at about {top['accuracy']:.0%}."
    if _at_chance(figures):
        return None, "Either the answers are far too few, or they are guesses."
    if gain["low"] > 0 and gain["value"] >= WORTHWHILE:
        return True, f"More answers would help. {evidence}"
    if gain["high"] < CLEARLY_SMALL:
        return False, f"More answers of this kind would add little. {evidence}"
    return None, f"There are too few answers to tell whether more would help. {evidence}"
