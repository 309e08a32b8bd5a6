// An order's own parts of the report.
"use strict";

const UNITS = { sd: "standard deviations", logit: "Bradley-Terry logits", jod: "JOD" };
let unit = figures.unit ?? "sd";

function showOrder() {
  const [factor, hasGroups] = [figures.units[unit], figures.groups > 1];
  const fixed = (value) => (factor * value).toFixed(2).replace("-0.00", "0.00");
  scoreChart(byId("scores"), figures.items, `score, in ${UNITS[unit]}, with its 95% interval`, [{
    colour: COLOURS.accent,
    of: (item) => ({ x: factor * item.score, low: factor * item.score_low, high: factor * item.score_high }),
  }]);
  show("ranks", itemTable(figures.items, [
    ["Rank", (item) => count(item.rank), true],
    ["Item", (item) => chip(item.item)],
    hasGroups && ["Group", (item) => item.group, true],
    ["Score", (item) => fixed(item.score), true],
    ["95% interval", (item) => `${fixed(item.score_low)}\u00a0to\u00a0${fixed(item.score_high)}`, true],
    ["Likely ranks", (item) => [...new Set([item.rank_low, item.rank_high])].map(count).join("\u00a0to\u00a0"), true],
    ["Ahead of the next", (item) => [item.differs_from_next && html("strong", {}, "clear, "), chance(item.ahead_of_next)], true],
    ["Answers", (item) => count(item.answers), true],
  ]));
}

const chance = (value) => (value > 0.995 ? "over 99%" : percent(value));

show("order-controls",
  html("label", {}, "Unit ", html("select", { onchange: ({ target }) => { unit = target.value; showOrder(); } },
    Object.entries(UNITS).map(([value, name]) => html("option", { value, selected: value === unit }, name)))),
  html("span", { class: "group" }, saveButtons(byId("scores"), "order")),
  csvButton("scores.csv", () => [figures.csv[unit]]));
showOrder();
