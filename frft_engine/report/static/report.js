// Fills the report's page from the figures embedded in it.
"use strict";

const figures = JSON.parse(byId("data").textContent);

new MapView(byId("map")).show(figures.items);

// Python writes the coordinates. The matrix is too large to embed, so only its labels come quoted.
function distanceLines(labels) {
  const distance = (a, b) => Math.sqrt(a.position.reduce((sum, value, k) => sum + (value - b.position[k]) ** 2, 0));
  const rows = figures.items.map((a, k) => [labels[k], ...figures.items.map((b) => distance(a, b).toFixed(4))].join());
  return [["item", ...labels].join(), ...rows].map((line) => `${line}\r\n`);
}
const { coordinates, labels, most_items: mostItems, bom } = figures.csv;
const csvFile = (lines) => new Blob([bom ? "\ufeff" : "", ...lines], { type: "text/csv" });
const csvButton = (name, lines) => html("button", { onclick: () => saveFile(name, csvFile(lines())) }, name);
show("tables", csvButton("coordinates.csv", () => [coordinates]),
  labels ? csvButton("distances.csv", () => distanceLines(labels)) : `A matrix of distances takes up to ${count(mostItems)} items.`);

function accuracyChart(id, rows, key, title, { xaxis, rule, stretch }) {
  const points = rows.map(({ [key]: x, value: y, low, high }) =>
    ({ x, y, low, high, text: `${count(x)}: ${percent(y, 1)} (${percent(low, 1)} to ${percent(high, 1)})` }));
  const chance = { y: figures.chance, label: `chance ${percent(figures.chance)}`, colour: COLOURS.quiet };
  fill(byId(id), { role: "img", "aria-label": `Cross-validated accuracy by ${title}. ${points.map((p) => p.text).join("; ")}` }, []);
  lineChart(byId(id), {
    points, stretch, rules: [chance, rule].filter(Boolean),
    xaxis: { title: { text: title }, tickvals: points.map((p) => p.x), tickformat: ",d", ...xaxis },
    yaxis: { title: { text: "cross-validated accuracy" }, tickformat: ".1~%" },
  });
  show(`${id}-save`, ...saveButtons(byId(id), `accuracy-${id}`));
}

function allowedDimensions([low, high], most) {
  const words = high == null ? `at least ${low}` : [...new Set([low, high])].join(" to ");
  return { from: low - 0.4, to: (high ?? Math.max(low, most)) + 0.4, label: words };
}

const { ceiling, dim_range: dimRange, accuracy_by_dim: byDim } = figures;
accuracyChart("by-dim", byDim, "dim", "dimensions", { stretch: dimRange && allowedDimensions(dimRange, byDim.at(-1).dim) });
show("by-dim-caption", "The same measure, for maps of each number of dimensions. ",
  figures.scores_random_only ? "Here answers to chosen questions are scored too. " : "",
  dimRange ? "The shaded range is the number of dimensions that the answers allow." : "None is clearly above chance, so no range is marked.");
accuracyChart("by-answers", figures.accuracy_by_answers, "answers", "answers fitted", {
  xaxis: { type: "log" },
  rule: ceiling && { y: ceiling.accuracy, label: `ceiling ${percent(ceiling.accuracy)}`, colour: COLOURS.warn },
});
show("by-answers-caption",
  "The share of answers predicted by maps fitted without their questions, with 95% intervals. ",
  `Guessing ${figures.picks > 1 ? "the first pick, which is the one scored, " : ""}gives ${percent(figures.chance)}. `,
  figures.scores_random_only ? "Only answers to random questions are scored. " : "",
  ceiling
    ? `On ${count(ceiling.questions)} repeated questions two answers agree ${percent(ceiling.agreement)} ` +
      "of the time, which sets the ceiling for any map."
    : "Too few questions were repeated to tell how far people agree.");

byId("participants-section").hidden = figures.participants.length === 0;
byId("stretch-note").hidden = !figures.individual;
const fitted = (key, format) => (p) => (p[key] == null ? "–" : format(p[key]));
show("participants", participantTable(figures.participants, figures.options, [
  ["Noise", fitted("noise", (value) => value.toFixed(2)), true],
  ["Lapses", fitted("lapse", percent), true],
  figures.participants.some((p) => p.left_share != null) &&
    ["Lean", fitted("lean", (value) => (Math.round(100 * value) / 100).toFixed(2)), true],
  figures.individual && ["Stretch", fitted("stretch", (axes) => axes.map((a) => a.toFixed(1)).join("\u00a0· "))],
]));

// The text is selected first, so that it can be copied by hand where the browser forbids this.
async function copyMethods() {
  getSelection().selectAllChildren(byId("methods"));
  try {
    await navigator.clipboard.writeText(figures.methods);
    show("copied", "Copied.");
  } catch {
    show("copied", "Selected: copy it with the keyboard or the menu.");
  }
}
byId("copy").addEventListener("click", copyMethods);

const ROWS_SHOWN = 500;
const images = new Map(figures.items.map((item) => [item.item, item.image]));
const chip = (name) =>
  html("span", { class: "chip" }, images.get(name) && html("img", { src: images.get(name), alt: "" }), name);
const neighbourRows = html("div");

function listNeighbours(search) {
  const found = searched(figures.items, search);
  neighbourRows.replaceChildren(table([
    ["Item", (item) => chip(item.item)],
    ["Nearest first", (item) => item.neighbours.map(chip)],
    ["Answers", (item) => count(item.answers), true],
    ["Uncertainty", (item) => item.uncertainty.toPrecision(2), true],
  ], found.slice(0, ROWS_SHOWN)), html("p", { class: "quiet" },
    found.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} of ${count(found.length)}; search for others. ` : "",
    "Uncertainty is in the map's units, in which the coordinates have standard deviation 1."));
}
show("neighbours", html("label", { class: "controls" }, "Filter by name",
  html("input", { type: "search", oninput: (event) => listNeighbours(event.target.value) })), neighbourRows);
listNeighbours("");
