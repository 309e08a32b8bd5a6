// The dashboard's view of a sort.
"use strict";

const MOST_RANKS = 1000; // rows; order.csv has them all

function orderQuality({ estimated_tau: tau, questions_left: left, stop_reason: stop, order, retired, top }) {
  const pairs = retired.length ? "the pairs that are still asked about" : "all pairs";
  const quality = tau == null
    ? order[0].low ? "Too few answers to judge the order yet." : "This sort takes every answer to be true."
    : top ? [html("strong", {}, `The first ${count(top)} have an estimated quality of ${tau.toFixed(2)}`), ", where 1 means the right items in the right order."]
    : [html("strong", {}, `About ${percent((1 + tau) / 2, 1)} of ${pairs} are in the right order`),
      ` (an estimated Kendall's τ of ${tau.toFixed(3)}).`];
  return [quality, !stop && left > 0 && ` Roughly ${count(left)} more answers to go.`];
}

function orderCaption(order, top) {
  let caption = order[0].low
    ? "First to last. A bar spans the ranks that the item may well have."
    : "First to last; a best guess until the sort has ended.";
  if (top) caption += ` The questions are about the first ${count(top)}, so the others are only roughly placed.`;
  return order.length > MOST_RANKS ? `${caption} These are the first ${count(MOST_RANKS)}.` : caption;
}

function orderTable(order, retired) {
  const shown = order.slice(0, MOST_RANKS);
  const last = Math.max(...shown.map((row) => row.high ?? row.rank));
  const x = (rank) => `${(100 * (rank - 0.5)) / last}%`;
  const bar = ({ rank, low, high }) => svg("svg", { "aria-hidden": true },
    low && svg("line", { class: "interval", x1: x(low), x2: x(high), y1: 7, y2: 7 }),
    svg("circle", { class: "dot", cx: x(rank), cy: 7, r: 4 }));
  const columns = [
    ["Rank", (row) => count(row.rank), true],
    ["Item", (row) => [row.image && html("img", { src: row.image, alt: "", loading: "lazy" }), directed(row.item),
      retired.has(row.item) && html("span", { class: "chip retired" }, "retired")]],
    order[0].low && ["Likely ranks", ({ low, high }) => (low === high ? count(low) : `${count(low)} to ${count(high)}`)],
    ["Among all", bar],
  ];
  return table(columns, shown, () => "order");
}
