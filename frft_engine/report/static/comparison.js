// Two groups' maps over each other, or their scores side by side; and the test.
"use strict";

const figures = JSON.parse(byId("data").textContent);
const names = figures.groups.map((group) => group.name);
// The items that moved most clearly come first, and so get room first.
const items = [...figures.items].sort((a, b) => a.p_value - b.p_value || b.shift - a.shift);

if (figures.is_order) {
  const byFirst = [...items].sort((a, b) => b.positions[0][0] - a.positions[0][0]);
  const chart = html("div");
  show("result", html("div", { class: "controls" }, html("span", { class: "group" }, saveButtons(chart, "comparison"))), chart,
    html("p", { class: "quiet" }, "Each group's own scores. Noise alone shifts every item, as the grey lines show. " +
      "A dark line and a bold name mark an item that the test found to have moved."));
  scoreChart(chart, byFirst, "score, in standard deviations", GROUP_LOOKS.map((look, group) =>
    ({ ...look, name: names[group], of: (item) => ({ x: item.positions[group][0] }) })));
} else {
  new MapView(byId("result"), { groups: names, axes: figures.shown })
    .show(items.map((item) => ({ ...item, position: item.positions[0], to: item.positions[1] })));
}

show("groups", table([
  ["Group", (group) => group.name],
  ["Participants tested", (group) => count(group.participants), true],
  ["Answers", (group) => count(group.answers), true],
], figures.groups));

show("test", figures.p_value == null ? "There was no test; the verdict says why." :
  `The participants were dealt into two groups in ${count(figures.permutations)} ways, the true one among them. ` +
  `The share that differ at least as much as the true groups is p = ${figures.p}.`);

show("items", table([
  ["Item", (item) => directed(item.item)],
  ["Shift", (item) => item.shift.toFixed(2), true],
  ["p", (item) => item.p, true],
  ["Result", (item) => (item.moved ? "moved" : "")],
], items, (item) => item.moved && "flagged"));
