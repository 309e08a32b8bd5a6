"""The report as a self-contained HTML page, and the frame that other pages share with it."""

import base64
import json
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from frft_engine.answers.kinds import kind_of
from frft_engine.common.wording import counted
from frft_engine.report import tables
from frft_engine.report.labels import labelled
from frft_engine.report.pictures import unpictured
from frft_engine.report.summary import dimensions

PLOTLY = "plotly.min.js"
SHARED_SCRIPTS = PLOTLY, "dom.js", "plot.js"
MAP_SCRIPTS = (
    "charts.js",
    "map-frame.js",
    "map-layout.js",
    "map-scene.js",
    "map-gestures.js",
    "map.js",
)
ORDER_SCRIPTS: tuple[str, ...] = "charts.js", "scores.js"


def static(name: str) -> str:
    folder = files("plotly") / "package_data" if name == PLOTLY else files(__package__) / "static"
    return (folder / name).read_text(encoding="utf-8")


def document(
    title: str, name: str, fields: dict[str, str], scripts: Sequence[str], data: object
) -> str:
    """One HTML file that can run only its own scripts, and can fetch nothing.

    Its body is static/NAME.html, filled with `fields`, which must be HTML already. The `scripts`
    find `data` as JSON in the element #data.
    """
    sources = [static(script) for script in (*SHARED_SCRIPTS, *scripts)]
    hashes = (base64.b64encode(sha256(source.encode()).digest()).decode() for source in sources)
    return Template(static("document.html")).substitute(
        title=escape(f"{title}: {name}"),
        style=static("report.css"),
        body=Template(static(f"{name}.html")).substitute(fields, title=escape(title)),
        # "<" could end the script element.
        data=json.dumps(data, allow_nan=False).replace("<", "\\u003c"),
        scripts="\n".join(f"<script>{source}</script>" for source in sources),
        script_hashes=" ".join(f"'sha256-{each}'" for each in hashes),
    )


def render(
    title: str,
    figures: dict[str, Any],
    thumbnails: dict[str, str],
    notes: Sequence[str] = (),
    bom: bool = False,
    shows_ids: bool = False,
) -> str:
    """The report's page. `notes` follow the analysis's; `bom` starts its CSVs with that mark."""
    figures = figures if shows_ids else labelled(figures)
    items, kind = for_display(figures["items"], thumbnails), kind_of(figures["question"], figures)
    counts = [f"{figures['answers_used']:,} answers ({kind.description})", f"{len(items):,} items"]
    if people := sum(not row["excluded"] for row in figures["participants"]):
        counts.append(counted(people, "participant"))
    data = figures | {"items": items, "shows_ids": shows_ids, "bom": bom}
    if figures["is_order"]:
        name, scripts = "order", ORDER_SCRIPTS
        data["csv"] = {
            unit: tables.scores_csv({"": tables.in_unit(figures["items"], factor)})
            for unit, factor in figures["units"].items()
        }
    else:
        name, scripts = "map", MAP_SCRIPTS
        counts.append(f"a map in {dimensions(figures['dim'])}")
        data["csv"] = tables.for_page(items)
        data["axes"] = [
            axis | {end: list(map(str, axis[end])) for end in ("lowest", "highest")}
            for axis in figures["axes"]
        ]
    notes = [*figures["notes"], *notes, *unpictured((row["item"] for row in items), thumbnails)]
    fields = {
        "chance": f"{figures['chance']:.0%}",
        "counts": " · ".join(counts),
        "verdict": "".join(map(lead_in_bold, paragraphs(figures["verdict"]))),
        "notes": list_items(notes),
        "result": static(f"report-{name}.html"),
        "methods": escape(figures["methods"]),
    }
    return document(title, "report", fields, [*scripts, "report.js", f"report-{name}.js"], data)


def paragraphs(verdict: dict[str, Any]) -> list[str]:
    return [value for value in verdict.values() if isinstance(value, str)]


def for_display(items: list[dict[str, Any]], thumbnails: dict[str, str]) -> list[dict[str, Any]]:
    """The items with their thumbnails, and names as text: JavaScript would round a long integer."""
    return [
        row
        | {"item": str(row["item"]), "neighbours": list(map(str, row.get("neighbours", ())))}
        | {"image": thumbnails.get(str(row["item"]))}
        for row in items
    ]


def swatch(colour: str) -> str:
    """A disc of this colour, as a data URL."""
    disc = f'<circle cx="1" cy="1" r="1" fill="{escape(colour)}"/>'
    size = 'width="160" height="160" viewBox="0 0 2 2"'  # some browsers need a size to export it
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{disc}</svg>'
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.encode()).decode()


def list_items(notes: Sequence[str]) -> str:
    return "".join(f"<li>{escape(note[0].upper() + note[1:])}.</li>" for note in notes)


def lead_in_bold(text: str) -> str:
    lead, stop, rest = escape(text).partition(". ")
    return f"<p><strong>{lead}{stop}</strong>{rest}</p>"
