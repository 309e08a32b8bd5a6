// Two groups' maps over each other, with arrows for the items that moved.
"use strict";

const figures = JSON.parse(byId("data").textContent);
const maps = byId("maps");
const LOOKS = [{ color: COLOURS.accent, symbol: "circle" }, { color: COLOURS.warn, symbol: "diamond" }];
const [FAINT, BOLD] = [{ color: "#b9bfca", width: 1 }, { color: COLOURS.ink, width: 1.8 }];
const NARROW = 600; // pixels; there the legend has room for the groups alone
const [LONGEST_LABEL, MOST_LABELS, LETTER_WIDTH, LINE_HEIGHT] = [24, 120, 7, 15];
// The items that moved most clearly come first, and so are labelled first.
const items = [...figures.items].sort((a, b) => a.p_value - b.p_value || b.shift - a.shift);
const moved = items.filter((item) => item.moved);
const stayed = items.filter((item) => !item.moved);
const isFlat = figures.dim === 1;
const isCrowded = items.length > MOST_LABELS; // then the rest step back, or they would hide the arrows
const view = { axes: [0, 1], labels: !isCrowded, sought: "" };

// A map of one dimension gives each item a row of its own.
const rows = new Map([...items].sort((a, b) => a.positions[0][0] - b.positions[0][0]).map((item, row) => [item, row]));
const place = (item, group) =>
  isFlat ? [item.positions[group][0], rows.get(item)] : view.axes.map((axis) => item.positions[group][axis]);
const columns = (points) => ({ x: points.map(([x]) => x), y: points.map(([, y]) => y) });
const isSought = (item) => view.sought !== "" && item.item.toLowerCase().includes(view.sought);

const lines = (some, more) => ({
  ...columns(some.flatMap((item) => [place(item, 0), place(item, 1), [null, null]])),
  mode: "lines", hoverinfo: "skip", showlegend: false, ...more,
});
const key = (name, line) => ({ x: [null], y: [null], mode: "lines", name, line, showlegend: maps.clientWidth > NARROW });

const dots = (group) => ({
  ...columns(items.map((item) => place(item, group))),
  mode: "markers", name: literal(shortened(figures.groups[group].name, LONGEST_LABEL)), hoverinfo: "text",
  hovertext: items.map((item) =>
    `${literal(item.item)}<br>${literal(figures.groups[group].name)}<br>shift ${item.shift.toFixed(2)}, p ${item.p}`),
  marker: {
    ...LOOKS[group], line: { width: 0 },
    size: items.map((item) => (item.moved ? 10 : isCrowded ? 4 : 7)),
    opacity: items.map((item) => (item.moved ? 1 : isCrowded ? 0.25 : 0.55)),
  },
});

// The items in view whose labels cover no earlier label, each with the side that its label takes.
function labelled() {
  const { xaxis, yaxis } = maps.layout;
  const pixels = (value, { range: [low, high] }, length) => ((value - low) / (high - low)) * length;
  const { width, height } = maps.querySelector(".nsewdrag").getBoundingClientRect();
  const wanted = new Set([...items.filter(isSought), ...(view.labels ? items : moved)]);
  const taken = [];
  for (const item of wanted) {
    const [x, y] = place(item, 0);
    const [atX, atY] = [pixels(x, xaxis, width), pixels(y, yaxis, height)];
    if (atX < 0 || atX > width || atY < 0 || atY > height) continue;
    const half = (LETTER_WIDTH * shortened(item.item, LONGEST_LABEL).length) / 2;
    // Away from its own line, if there is room.
    const [across, up] = [x, y].map((value, axis) => (place(item, 1)[axis] > value ? -1 : 1));
    const ways = isFlat ? [[across, 0], [-across, 0]] : [[0, up], [across, 0], [0, -up], [-across, 0]];
    const isClear = (box) => box.x > half && box.x < width - half &&
      taken.every((other) => Math.abs(other.x - box.x) > other.half + half || Math.abs(other.y - box.y) > LINE_HEIGHT);
    const free = ways.map(([right, above]) => ({
      item, half, x: atX + right * (half + 5), y: atY + 0.8 * above * LINE_HEIGHT,
      position: `${["bottom", "middle", "top"][above + 1]} ${["left", "center", "right"][right + 1]}`,
    })).find(isClear);
    if (free && taken.push(free) === MOST_LABELS) break;
  }
  return taken;
}

function traces(labels) {
  const stands = (item) => item.moved || isSought(item);
  return [
    lines(stayed, { line: FAINT }),
    dots(0),
    dots(1),
    key("moved", BOLD),
    key("not shown to have moved", FAINT),
    lines(moved, {
      mode: "lines+markers", line: BOLD,
      marker: { symbol: "arrow", angleref: "previous", standoff: 3, opacity: 1, size: moved.flatMap(() => [0, 12, 0]) },
    }),
    {
      ...columns(items.filter(isSought).flatMap((item) => [place(item, 0), place(item, 1)])),
      mode: "markers", hoverinfo: "skip", showlegend: false, marker: { symbol: "circle-open", size: 20, color: COLOURS.ink },
    },
    {
      ...columns(labels.map(({ item }) => place(item, 0))),
      mode: "markers+text", marker: { size: 8, opacity: 0 }, hoverinfo: "skip", showlegend: false, cliponaxis: false,
      text: labels.map(({ item }) => (stands(item) ? (text) => `<b>${text}</b>` : String)(literal(shortened(item.item, LONGEST_LABEL)))),
      textposition: labels.map(({ position }) => position),
      textfont: { size: 11, color: labels.map(({ item }) => (stands(item) ? COLOURS.ink : COLOURS.quiet)) },
    },
  ];
}

const axisTitle = (axis) => ({ text: `axis ${axis + 1} (${percent(figures.axis_shares[axis])} of the spread)` });

// Draws twice, since labels need the axes' ranges, which are known only after a first drawing.
async function drawAfresh() {
  await plot(maps, traces([]), {
    showlegend: true, legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger has to scroll the page
    xaxis: { title: axisTitle(view.axes[0]) },
    yaxis: isFlat ? { visible: false } : { title: axisTitle(view.axes[1]), scaleanchor: "x" },
  });
  await relabel();
}

function relabel() {
  maps.layout.xaxis.autorange = maps.layout.yaxis.autorange = false;
  return Plotly.react(maps, traces(labelled()), maps.layout);
}

const axisChoice = (title, slot) => html("label", {}, `${title} `,
  html("select", { onchange: ({ target }) => { view.axes[slot] = target.selectedIndex; drawAfresh(); } },
    figures.axis_shares.map((_, axis) => html("option", { selected: axis === slot }, `axis ${axis + 1}`))));

show("controls",
  html("input", {
    type: "search", placeholder: "Find an item", "aria-label": "Find an item",
    oninput: ({ target }) => { view.sought = target.value.trim().toLowerCase(); relabel(); },
  }),
  ...(figures.dim > 2 ? [axisChoice("Across", 0), axisChoice("Up", 1)] : []),
  html("label", {},
    html("input", { type: "checkbox", checked: view.labels, onchange: ({ target }) => { view.labels = target.checked; relabel(); } }),
    " Label all"),
  html("button", { onclick: drawAfresh }, "Reset view"),
  html("span", { class: "group" }, saveButtons(maps, "comparison")),
);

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

drawAfresh().then(() => maps.on("plotly_relayout", relabel));
