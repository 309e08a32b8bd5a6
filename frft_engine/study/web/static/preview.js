// Every item, loaded by the code that participants get, a page at a time.
"use strict";

const PER_PAGE = 60; // a browser allows only so many players at once
const AT_ONCE = 4;
const WATCH_MS = 1000;
let study;
let [start, onShow] = [0, []];

// Past the cache, which would hide that a file has gone. An item is not to blame if the server is down.
async function download(url) {
  for (;; await sleep(WATCH_MS)) {
    const reply = await fetchWithin(WORK_MS, url, { cache: "reload" }).catch(() => null);
    if (reply?.ok) return reply.content;
    if (reply && reply.status < 500) throw new Error("not sent");
    warn(DOWN);
  }
}

// Takes the banner down once the server is back.
async function watch() {
  for (;; await sleep(WATCH_MS)) {
    if (!study || byId("banner").textContent) await owner("items").then(begin, ({ message }) => warn(message));
  }
}

function retireButton(item, figure) {
  function showState() {
    figure.classList.toggle("retired", item.retired);
    button.textContent = item.retired ? "Bring back" : "Retire";
  }
  const button = action("", async () => {
    await owner("retire", { index: item.index, retired: !item.retired });
    item.retired = !item.retired;
    showState();
  });
  showState();
  return button;
}

function figureOf(stimulus) {
  const { kind, name, text } = stimulus.item;
  const caption = html("figcaption", {}, (kind !== "text" || text !== name) && directed(name));
  const figure = html("figure", {}, caption);
  if (study.may_retire) caption.append(retireButton(stimulus.item, figure));
  stimulus.broken.then(() => {
    figure.classList.add("broken");
    caption.prepend(html("strong", {}, "Cannot be shown"));
    showVerdict();
  });
  return figure;
}

function showVerdict() {
  const checked = onShow.filter(({ frame }) => frame.isConnected).length;
  const broken = onShow.filter(({ isBroken }) => isBroken).map(({ item }, at) => [at > 0 && ", ", directed(item.name)]);
  let verdict = `This browser shows all ${count(checked)} on this page.`;
  if (checked < onShow.length) verdict = `Loading: ${count(checked)} of ${count(onShow.length)}…`;
  else if (broken.length) verdict = ["This browser cannot show ", ...broken, "."];
  else if (!preloads) verdict = "This browser reads sounds and videos only as they are played, so play each one to check it.";
  update(byId("verdict"), verdict);
}

async function showPage() {
  const wanted = byId("search").value.trim().toLowerCase();
  const found = study.items.filter(({ name }) => name.toLowerCase().includes(wanted));
  const end = Math.min(start + PER_PAGE, found.length);
  [byId("previous").disabled, byId("next").disabled] = [start === 0, end === found.length];
  show("range", `${count(Math.min(start + 1, end))} to ${count(end)} of ${count(found.length)}`);
  for (const stimulus of onShow) stimulus.release();
  const stimuli = (onShow = found.slice(start, end).map((item) => new Stimulus(item, { label: item.name, tag: "div", asPage: study.long_texts })));
  const figures = stimuli.map(figureOf);
  show("items", ...figures);
  showVerdict();
  const queue = stimuli.entries(); // shared by the loops below
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [at, stimulus] of queue) {
      if (onShow !== stimuli) return;
      figures[at].prepend((await stimulus.load(download)).element);
      showVerdict();
    }
  }));
}

function goTo(first) {
  start = first;
  showPage();
}

function begin(found) {
  warn("");
  study = found;
  show("retiring", study.may_retire
    ? "A retired item keeps its answers, and is no longer asked about."
    : "Only the strategies bayes and random can retire items.");
  byId("items").classList.toggle("pages", study.long_texts);
  byId("search").oninput = () => goTo(0);
  byId("previous").onclick = () => goTo(start - PER_PAGE);
  byId("next").onclick = () => goTo(start + PER_PAGE);
  showPage();
}

byId("back").href = withToken("dashboard");
watch();
