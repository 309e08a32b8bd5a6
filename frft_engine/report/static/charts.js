// Charts and tables, shared by the report and the dashboard.
"use strict";

const MOST_DOTS = 30;

// points: {x, y, low?, high?, text}. rules: {y, label, colour}, dashed lines across.
// stretch: {from, to, label}, a shaded part of the x axis.
function lineChart(element, { points, xaxis, yaxis, rules = [], stretch }) {
  const along = (key) => ({ x: points.map((p) => p.x), y: points.map((p) => p[key] ?? p.y) });
  const edge = { mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const note = (text, color, place) => ({ text, font: { color }, showarrow: false, ...place });
  const shapes = rules.map(({ y, colour }) =>
    ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: { color: colour, width: 1, dash: "dash" } }));
  const annotations = rules.map(({ y, label, colour }) =>
    note(label, colour, { xref: "paper", x: 1, xanchor: "right", y, yanchor: "bottom" }));
  if (stretch) {
    const { from, to, label } = stretch;
    shapes.push({ type: "rect", x0: from, x1: to, yref: "paper", y0: 0, y1: 1, layer: "below", fillcolor: "#fdf1e4", line: { width: 0 } });
    annotations.push(note(label, COLOURS.warn, { x: (from + to) / 2, yref: "paper", y: 1, yanchor: "bottom" }));
  }
  const [low, high] = extent([...along("low").y, ...along("high").y, ...rules.map((rule) => rule.y)]);
  const slack = 0.09 * (high - low) || 0.01;
  const fixed = { fixedrange: true, automargin: true };
  return plot(element, [
    { ...along("low"), ...edge },
    { ...along("high"), ...edge, fill: "tonexty", fillcolor: COLOURS.band },
    {
      ...along("y"), mode: points.length > MOST_DOTS ? "lines" : "lines+markers", line: { color: COLOURS.accent },
      hoverinfo: "text", hovertext: points.map((p) => p.text),
    },
  ], {
    shapes, annotations, dragmode: false, margin: { l: 56, r: 16, t: 22, b: 44 },
    xaxis: { ...fixed, showgrid: false, ...xaxis }, yaxis: { ...fixed, range: [low - slack, high + slack], ...yaxis },
  });
}

// A paragraph of plain text, with its first sentence in bold.
function leadInBold(text) {
  const end = text.includes(". ") ? text.indexOf(". ") + 1 : text.length;
  return html("p", {}, html("strong", {}, text.slice(0, end)), text.slice(end));
}

const flagsOf = (person) => (person.excluded ? ["excluded", ...person.flags] : person.flags);
const participantClass = (person) => (person.excluded ? "excluded" : person.flags.length > 0 && "flagged");

// Columns as `table` takes them. Those that decide come first, to be in view.
function participantColumns(people, options) {
  const known = (key) => people.some((p) => p[key] != null);
  const seconds = (value) => (value == null ? "–" : `${value.toFixed(1)} s`);
  return [
    ["Participant", (p) => directed(p.participant), false, (p) => p.participant],
    known("standing") && ["Standing", (p) => p.standing, false, (p) => p.standing],
    ["Flags", (p) => flagsOf(p).join("; "), false, (p) => -flagsOf(p).length],
    ["Answers", (p) => count(p.answers), true, (p) => p.answers],
    people.some((p) => p.checks) && ["Failed checks", (p) => `${p.failed_checks} of ${p.checks}`, true, (p) => p.failed_checks],
    known("median_seconds") && ["Median time", (p) => seconds(p.median_seconds), true, (p) => p.median_seconds],
    known("left_share") && [options > 2 ? "Chose first" : "Chose left", (p) => percent(p.left_share), true, (p) => p.left_share],
    known("agreement") && ["Agreement", (p) => percent(p.agreement), true, (p) => p.agreement],
  ].filter(Boolean);
}

function participantTable(people, options, moreColumns) {
  const doubtfulFirst = [...people].sort((a, b) => b.flags.length - a.flags.length);
  return table([...participantColumns(people, options), ...moreColumns], doubtfulFirst, participantClass, true);
}
