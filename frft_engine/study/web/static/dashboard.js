// The owner's dashboard, drawn with the report's charts.
"use strict";

const [REFRESH_MS, FIRST_ANALYSIS_MS] = [3000, 1000];
const ADMISSIONS = {
  open: "Open.",
  full: "Full: the rest of the budget is set aside for those under way, so newcomers are turned away.",
  paused: "Paused: nobody gets a question, and participants' pages wait.",
  closed: "Closed: newcomers are turned away, and those who have begun may finish.",
  "closed and paused": "Closed and paused: newcomers are turned away, and the pages of those who have begun wait.",
  ended: "The study has ended, and asks nobody. With the changes since, it could use more answers.",
};
const map = new MapView(byId("map"));
const people = new PeopleTable(byId("participants"), byId("search"), byId("shown"), (person) => [
  action("Exclude", () => change("exclude", { participant: person().participant, excluded: !person().excluded })),
  action("Erase", () => erase(person().participant)),
]);
let timer, order, latest; // the last is the figures on show
let [refreshes, drawn] = [0, -1]; // the second is the number of the analysis on show

const change = (route, body) => owner(route, body).finally(refresh); // a refusal may mean that the page is out of date

async function erase(participant) {
  if (!confirm(`Erase ${participant} and their answers? This cannot be undone.`)) return;
  const { kept_for_sorts: kept } = await owner("erase", { participant });
  await refresh();
  if (kept) alert(`Sorts depend on ${kept} of their answers. Those stay, without an id or times.`);
}

function showAddress() {
  const address = new URL(".", location).href;
  fill(byId("address"), { href: address }, [address]);
  byId("local").hidden = !["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  byId("preview").href = withToken("preview");
}

function showAdmission({ admission, is_full: isFull, stop_reason: stop, stop_explained: why }) {
  const state = ADMISSIONS[admission === "open" && isFull ? "full" : admission];
  const hasEnded = stop && stop !== "exhausted";
  const remedy = stop === "budget" ? " To go on, restart it with a higher --budget." : "";
  update(byId("admission"), hasEnded ? `The study has stopped (${stop}): ${why}.${remedy}` : state);
  const button = (label, wanted) => action(label, () => change("admission", { admission: wanted }));
  const isPaused = admission.includes("paused");
  const isShut = admission.includes("closed") || admission === "ended";
  const mayPause = !isPaused && !hasEnded && admission !== "ended";
  const wouldEndAgain = hasEnded && admission === "ended";
  update(byId("controls"), isPaused && button("Resume", "resumed"), mayPause && button("Pause", "paused"),
    isShut && !wouldEndAgain && button("Reopen", "open"), !isShut && button("Close", "closed"));
}

function showProgress({ participants, under_way: underWay, quota, budget, spent }) {
  const finished = participants.filter((p) => p.completed).length;
  const recruited = participants.filter(wasRecruited).length;
  update(byId("recruited"),
    `${count(finished)} of ${several(recruited, "participant")} finished, and ${count(underWay)} under way. The quota is ${several(quota, "answer")} each.`);
  update(byId("budget"), budget && [
    html("progress", { max: budget, value: spent, "aria-label": "Budget" }), ` ${count(spent)} of the budget of ${several(budget, "answer")} spent.`,
  ]);
}

function showTrouble({ unshown, may_retire: mayRetire }) {
  const remedy = ({ index }) => (mayRetire
    ? action("Retire it", () => change("retire", { index, retired: true }))
    : "This strategy cannot finish without it, so if the preview cannot show it either, mend the file.");
  update(byId("trouble"), unshown.map((each) => html("p", {},
    directed(each.item), ` could not be shown to ${several(each.participants, "participant")}, who went on without it. `, remedy(each))));
}

function showSummary(figures) {
  const { retired, analysis, answers_given: given } = figures;
  const findings = figures.is_sort
    ? [leadInBold(figures.summary[0]), order && html("p", {}, orderQuality({ ...figures, order })),
      figures.summary.slice(1).map(leadInBold)]
    : figures.summary.map(leadInBold);
  update(byId("summary"), findings,
    retired.length > 0 && html("p", {}, "No longer asked about: ", retired.map((name, at) => [at > 0 && ", ", directed(name)]), "."));
  let age = "";
  if (analysis.failed) age = " The last analysis failed; see the server's console.";
  else if (!analysis.number) age = " Working out the result and the flags…";
  else if (analysis.answers_given !== given) age = ` The result and the flags are as of ${several(analysis.answers_given, "answer")}.`;
  show("updated", `Updated at ${new Date().toLocaleTimeString()}.${age}`);
}

function showOrder({ top, retired }) {
  const scrolled = document.querySelector("#order .scroll")?.scrollTop ?? 0;
  byId("order-section").hidden = false;
  show("order-caption", orderCaption(order, top));
  show("order", orderTable(order, new Set(retired)));
  byId("order").firstChild.scrollTop = scrolled;
}

function showMap(items) {
  byId("map-section").hidden = false;
  byId("no-map").hidden = items.length > 0;
  byId("map").hidden = items.length === 0;
  if (items.length) map.show(items);
}

function showTimeline(points) {
  const enough = points.length > 1;
  byId("no-timeline").hidden = enough;
  byId("timeline").hidden = !enough;
  if (!enough || byId("timeline").dataset.last === String(points.at(-1))) return;
  byId("timeline").dataset.last = points.at(-1);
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

// The file is fetched in the background, since following the link would stop the refreshes and cancel any earlier download.
function downloadLink(name) {
  const state = html("span", { class: "quiet", role: "status" });
  const route = `download/${name}`;
  async function save(event) {
    event.preventDefault();
    if (state.textContent) return;
    state.textContent = " being made…";
    try {
      saveFile(name, await ownerFile(route));
    } catch (error) {
      complain(error);
    }
    state.textContent = "";
  }
  return html("li", {}, html("a", { href: withToken(`owner/${route}`), onclick: save }, name), state);
}

function draw(figures) {
  order = figures.order ?? order;
  update(byId("title"), directed(figures.title));
  for (const part of [showAdmission, showProgress, showTrouble, showSummary]) part(figures);
  showTimeline(figures.timeline);
  if (!byId("downloads").children.length) show("downloads", ...figures.downloads.map(downloadLink));
  if (figures.order || (order && String(figures.retired) !== String(latest.retired))) showOrder(figures);
  else if (figures.map && !figures.is_sort) showMap(figures.map);
  people.show(figures);
  drawn = Math.max(drawn, figures.analysis.number); // another server may have an older one
  latest = figures;
}

// Whether the server now has another study, or an earlier state of this one, as after a backup is restored.
const isAnotherHistory = ({ study, revision, fault }) => latest && (study !== latest.study || (revision < latest.revision && !fault));

// What grows above the table must not push another person's row under the pointer.
function holdingTheTable(work) {
  const top = () => byId("participants").getBoundingClientRect().top;
  const before = top();
  const isInUse = byId("participants").matches(":hover") || (scrollY > 0 && before < innerHeight);
  work();
  if (isInUse) scrollBy(0, top() - before);
}

async function refresh() {
  const number = ++refreshes;
  clearTimeout(timer);
  try {
    const figures = await owner(`figures?drawn=${drawn}`, undefined, FIGURES_MS);
    if (number !== refreshes) return;
    if (isAnotherHistory(figures)) return void location.reload();
    holdingTheTable(() => draw(figures));
    warn(figures.fault ? `Answers cannot be stored, so participants are waiting: ${figures.fault}. The downloads still hold every answer.` : "");
  } catch (error) {
    if (number !== refreshes) return;
    warn(error instanceof OutOfTouch ? error.message : `Not updated: ${error.message}`);
  }
  timer = setTimeout(refresh, drawn === 0 ? FIRST_ANALYSIS_MS : REFRESH_MS);
}

showAddress();
refresh();
