// Fills the report's page from the figures embedded in it.

const figures = JSON.parse(document.getElementById("data").textContent);
const accuracyChart = (rows, key, options) => lineChart({
  points: rows.map((row) => ({ x: row[key], y: row.value, low: row.low, high: row.high })),
  yLabel: "held-out accuracy", formatY: percent, ...options,
});

const [mapElement, drawMap] = mapView();
show("map", mapElement);
drawMap(figures.items);

const { ceiling } = figures;
show("by-dim", accuracyChart(figures.accuracy_by_dim, "dim", { xLabel: "dimensions", ringed: figures.best_dim }));
show("by-answers", accuracyChart(figures.accuracy_by_answers, "answers", {
  xLabel: "answers fitted", logX: true,
  rule: ceiling && { y: ceiling.accuracy, label: `ceiling ${percent(ceiling.accuracy)}` },
}));
show("by-answers-caption",
  "The same measure for maps fitted to fewer answers, with 95% intervals. ",
  `Guessing ${figures.picks > 1 ? "the first pick, which is the one scored, " : ""}gives ${percent(figures.chance)}. `,
  figures.scored_answers < figures.answers ? "Only answers to random questions are scored. " : "",
  ceiling
    ? `On ${count(ceiling.questions)} repeated questions two answers agree ${percent(ceiling.agreement)} ` +
      "of the time, which sets the ceiling for any map."
    : "Too few questions were repeated to tell how far people agree.");

document.getElementById("participants-section").hidden = figures.participants.length === 0;
document.getElementById("stretch-note").hidden = !figures.individual;
const fitted = (key, format) => (p) => (p[key] == null ? "–" : format(p[key]));
show("participants", participantTable(figures.participants, figures.options, [
  ["Noise", fitted("noise", (value) => value.toFixed(2)), true],
  ["Lapses", fitted("lapse", percent), true],
  figures.participants.some((p) => p.left_share != null) &&
    ["Lean", fitted("lean", (value) => (Math.round(100 * value) / 100).toFixed(2)), true],
  figures.individual && ["Stretch", fitted("stretch", (axes) => axes.map((a) => a.toFixed(1)).join("\u00a0· "))],
]));

const ROWS_SHOWN = 500;
const images = new Map(figures.items.map((item) => [item.item, item.image]));
const chip = (name) =>
  html("span", { class: "chip" }, images.get(name) && html("img", { src: images.get(name), alt: "" }), name);
const neighbourRows = html("div");

function listNeighbours(search) {
  const found = figures.items.filter((item) => item.item.toLowerCase().includes(search.toLowerCase()));
  neighbourRows.replaceChildren(table([
    ["Item", (item) => chip(item.item)],
    ["Nearest first", (item) => item.neighbours.map(chip)],
    ["Answers", (item) => count(item.answers), true],
    ["Uncertainty", (item) => item.uncertainty.toPrecision(2), true],
  ], found.slice(0, ROWS_SHOWN)), html("p", { class: "quiet" },
    found.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} of ${count(found.length)}; search for others. ` : "",
    "Uncertainty is in the map's units, in which the coordinates have standard deviation 1."));
}
show("neighbours", html("label", { class: "controls" }, "Find an item",
  html("input", { type: "search", oninput: (event) => listNeighbours(event.target.value) })), neighbourRows);
listNeighbours("");
