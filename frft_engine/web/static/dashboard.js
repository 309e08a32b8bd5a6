// The owner's dashboard, drawn with the report's charts.
"use strict";

const REFRESH_MS = 5000;
const token = new URLSearchParams(location.search).get("token");
const map = new MapView(byId("map"));
let timer, drawn;

async function owner(route, body) {
  const response = await fetch(`owner/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const content = await response.json();
  if (!response.ok) throw new Error(content.detail);
  return content;
}

const action = (label, work) => html("button", {
  onclick: () => work().then(refresh, (error) => alert(`That did not work: ${error.message}`)),
}, label);

async function erase({ participant }) {
  if (!confirm(`Erase ${participant} and their answers? This cannot be undone.`)) return;
  const { kept_for_sorts: kept } = await owner("erase", { participant });
  if (kept) alert(`Sorts depend on ${kept} of their answers. Those stay, without an id or times.`);
}

function summary(figures) {
  const { answers, participants, retired, stop_reason: stop, stop_explained: why } = figures;
  const people = `${count(participants.length)} participant${participants.length === 1 ? "" : "s"}`;
  const done = count(participants.filter((p) => p.completed).length);
  const news = [
    retired.length > 0 && ` No longer asked about: ${retired.join(", ")}.`,
    stop && ` The study has stopped (${stop}): ${why}.`,
  ];
  if (!figures.order) return [...figures.summary.map(leadInBold), html("p", {}, `${done} of ${people} finished.`, news)];
  return [
    html("p", {}, html("strong", {}, `${count(answers)} answers`), ` from ${people}; ${done} finished.`, news),
    html("p", {}, orderQuality(figures)),
  ];
}

// A table that is drawn anew stays where it was scrolled to.
function showTable(id, node) {
  const scrolled = document.querySelector(`#${id} .scroll`)?.scrollTop ?? 0;
  show(id, node);
  node.scrollTop = scrolled;
}

function showOrder(order) {
  show("order-caption", orderCaption(order));
  showTable("order", orderTable(order));
}

function showMap(items) {
  byId("no-map").hidden = items.length > 0;
  byId("map").hidden = items.length === 0;
  if (items.length) map.show(items);
}

function showTimeline(points) {
  const enough = points.length > 1;
  byId("no-timeline").hidden = enough;
  byId("timeline").hidden = !enough;
  if (!enough) return;
  // Plotly knows no time zones, so it gets the time that the owner's clock showed.
  const onTheClock = (date) => new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, -1);
  lineChart(byId("timeline"), {
    points: points.map(([seconds, y]) => {
      const date = new Date(1000 * seconds);
      return { x: onTheClock(date), y, text: `${count(y)} by ${date.toLocaleString()}` };
    }),
    xaxis: { type: "date", nticks: 5 },
    yaxis: { title: { text: "answers" }, range: [0, 1.05 * points.at(-1)[1]], tickformat: ",~f" },
  });
}

function draw(figures) {
  show("title", figures.title);
  show("summary", ...summary(figures));
  showTimeline(figures.timeline);
  show("downloads", ...figures.downloads.map((name) =>
    html("li", {}, html("a", { href: `owner/download/${name}?token=${encodeURIComponent(token)}` }, name))));
  byId("report-note").hidden = !figures.downloads.includes("report.html");
  byId(figures.order ? "order-section" : "map-section").hidden = false;
  if (figures.order) showOrder(figures.order);
  else showMap(figures.map);
  showTable("participants", participantTable(figures.participants, figures.options, [
    ["Finished", (p) => (p.completed ? "yes" : "")],
    ["", (p) => [
      action(p.excluded ? "Include" : "Exclude", () => owner("exclude", { participant: p.participant, excluded: !p.excluded })),
      " ", action("Erase", () => erase(p)),
    ]],
  ]));
}

async function refresh() {
  try {
    const figures = await owner("figures");
    if (drawn !== JSON.stringify(figures)) draw(figures);
    drawn = JSON.stringify(figures);
    show("updated", `Updated at ${new Date().toLocaleTimeString()}`);
  } catch (error) {
    show("updated", `Not updated: ${error.message}`);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, REFRESH_MS);
}
refresh();
