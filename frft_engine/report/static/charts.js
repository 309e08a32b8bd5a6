// Charts and tables, shared by the report and the dashboard.
"use strict";

function roundTicks(low, high) {
  const rough = (high - low) / 5 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, k) => (first + k) * step);
}

// points: {x, y, low?, high?}. rule: {y, label}, a dashed line across. ticks: where x is labelled.
function lineChart({ points, xLabel, yLabel, ticks, formatX = count, formatY, logX, rule, ringed }) {
  const [width, height, left, right, top, bottom] = [480, 290, 62, 28, 12, 44];
  const heights = points.flatMap((p) => [p.low ?? p.y, p.high ?? p.y]).concat(rule ? rule.y : []);
  const yTicks = roundTicks(...extent(heights));
  const warp = logX ? Math.log : (value) => value;
  const [x0, x1] = extent(points.map((p) => warp(p.x)));
  const x = (value) => left + ((warp(value) - x0) / (x1 - x0 || 1)) * (width - left - right);
  const y = (value) =>
    top + ((yTicks.at(-1) - value) / (yTicks.at(-1) - yTicks[0])) * (height - top - bottom);
  const along = (key) => points.map((p) => `${x(p.x)},${y(p[key] ?? p.y)}`);
  const across = (value, kind) =>
    svg("line", { class: kind, x1: left, x2: width - right, y1: y(value), y2: y(value) });
  const text = (content, atX, atY, anchor, more = {}) =>
    svg("text", { x: atX, y: atY, "text-anchor": anchor, ...more }, content);
  const dot = (p) =>
    svg("circle", { class: "dot", cx: x(p.x), cy: y(p.y), r: 3.5 },
      svg("title", {}, `${formatX(p.x)}: ${formatY(p.y, 1)}`));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${yLabel} by ${xLabel}` },
    yTicks.map((t) => [across(t, "grid"), text(formatY(t, yTicks[1] - yTicks[0] < 0.01 ? 1 : 0), left - 8, y(t) + 4, "end")]),
    (ticks ?? points.map((p) => p.x)).map((t) => text(formatX(t), x(t), height - bottom + 18, "middle")),
    text(xLabel, (left + width - right) / 2, height - 6, "middle"),
    text(yLabel, -(height - bottom) / 2, 12, "middle", { transform: "rotate(-90)" }),
    svg("polygon", { class: "band", points: [...along("low"), ...along("high").reverse()].join(" ") }),
    svg("polyline", { class: "series", points: along("y").join(" ") }),
    points.length <= 30 && points.map(dot),
    rule && [across(rule.y, "rule"), text(rule.label, left + 4, y(rule.y) + 15, "start", { class: "rule-label" })],
    points.filter((p) => p.x === ringed).map((p) => [
      svg("circle", { class: "series", cx: x(p.x), cy: y(p.y), r: 8 }),
      text("chosen", x(p.x), y(p.y) + 26, "middle"),
    ]),
  );
}

function participantTable(people, options, moreColumns) {
  const known = (key) => people.some((p) => p[key] != null);
  const columns = [
    ["Participant", (p) => p.participant],
    ["Answers", (p) => count(p.answers), true],
    people.some((p) => p.checks) && ["Failed checks", (p) => `${p.failed_checks} of ${p.checks}`, true],
    known("median_seconds") &&
      ["Median time", (p) => (p.median_seconds == null ? "–" : `${p.median_seconds.toFixed(1)} s`), true],
    known("left_share") && [options > 2 ? "Chose first" : "Chose left", (p) => percent(p.left_share), true],
    known("agreement") && ["Agreement", (p) => percent(p.agreement), true],
    ["Flags", (p) => (p.excluded ? ["excluded", ...p.flags] : p.flags).join("; ")],
    ...moreColumns,
  ].filter(Boolean);
  const doubtfulFirst = [...people].sort((a, b) => b.flags.length - a.flags.length);
  return table(columns, doubtfulFirst, (p) => (p.excluded ? "excluded" : p.flags.length > 0 && "flagged"));
}
