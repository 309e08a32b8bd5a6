// What the reports of a map and of an order share. report-map.js or report-order.js follows.
"use strict";

const figures = JSON.parse(byId("data").textContent);

const csvFile = (lines) => new Blob([figures.bom ? "\ufeff" : "", ...lines], { type: "text/csv" });
const csvButton = (name, lines) => html("button", { onclick: () => saveFile(name, csvFile(lines())) }, name);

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

const { ceiling } = figures;
byId("by-dim-section").hidden = figures.is_order;
accuracyChart("by-answers", figures.accuracy_by_answers, "answers", "answers fitted", {
  xaxis: { type: "log" },
  rule: ceiling && { y: ceiling.accuracy, label: `ceiling ${percent(ceiling.accuracy)}`, colour: COLOURS.warn },
});
show("by-answers-caption",
  "The share of answers predicted by fits that did not have them, with 95% intervals. ",
  `Guessing ${figures.picks > 1 ? "the first pick, which is the one scored, " : ""}gives ${percent(figures.chance)}. `,
  figures.ties ? "Ties are not scored. " : "",
  figures.adaptive && !figures.scores_random_only ? "These were mostly near-ties, which are hard to predict. " : "",
  figures.scores_random_only ? "Only answers to random questions are scored. " : "",
  ceiling
    ? `On ${count(ceiling.questions)} repeated questions two answers agree ${percent(ceiling.agreement)} ` +
      "of the time, which sets the ceiling for any fit."
    : "Too few questions were repeated to tell how far people agree.");

byId("participants-section").hidden = figures.participants.length === 0;
byId("stretch-note").hidden = !figures.individual;
byId("labels-note").hidden = figures.shows_ids;
show("noise-unit", figures.is_order ? "standard deviations of the scores" : "mean distances");
const fitted = (key, format) => (p) => (p[key] == null ? "–" : format(p[key]));
show("participants", participantTable(figures.participants, figures.options, [
  ["Noise", fitted("noise", (value) => value.toFixed(2)), true, (p) => p.noise],
  ["Lapses", fitted("lapse", percent), true, (p) => p.lapse],
  figures.participants.some((p) => p.left_share != null) &&
    ["Lean", fitted("lean", (value) => (Math.round(100 * value) / 100).toFixed(2)), true, (p) => p.lean],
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

// A table of the items, with a box to filter them by name.
function itemTable(items, columns, caption = "") {
  const rows = html("div");
  function list(search) {
    const found = search.trim() ? searched(items, search) : items;
    rows.replaceChildren(table(columns, found.slice(0, ROWS_SHOWN), undefined, true), html("p", { class: "quiet" },
      found.length > ROWS_SHOWN && `The first ${ROWS_SHOWN} of ${count(found.length)}; search for others. `, caption));
  }
  list("");
  return html("div", {}, html("label", { class: "controls" }, "Filter by name",
    html("input", { type: "search", oninput: (event) => list(event.target.value) })), rows);
}
