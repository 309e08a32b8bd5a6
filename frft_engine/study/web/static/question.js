// One question: loading it, showing it, and taking the choice.
"use strict";

const BLANK_MS = 150; // of blank screen between questions, so that the change is noticed
const LOADING_MS = 400; // before the page shows that it is loading
const SIDES = ["left", "right"];
const KEYS = [..."123456789ABC"];
const ORDINALS = ["1st", "2nd", "3rd"];
const ENDS = ["best", "worst"];

function prepareQuestions({ options, picks, ties, prompt, min_view_seconds: toView, min_play_seconds: toPlay }) {
  byId("question").classList.toggle("holds-back", toView + toPlay > 0);
  byId("question").classList.toggle("confirms", picks > 1);
  write(byId("prompt"), prompt);
  byId("confirming").hidden = picks === 1;
  byId("tying").hidden = !ties;
  byId("keys").textContent = (options === 2 ? "Click, or press ← or →" : "Click, or press the key in an option's corner") +
    (ties ? ", or ↓ if they are equal" : "") +
    (picks > 1 ? ". Do so again to take a pick back. Enter confirms." : "");
}

async function loadAll({ head, options }) {
  let withdraw = () => {};
  const timer = setTimeout(() => { withdraw = notify("Loading…"); }, LOADING_MS);
  const loading = [head && new Stimulus(head).load("div", download), ...options.map((item) => new Stimulus(item).load("button", download))];
  const [, ...loaded] = await Promise.all([sleep(BLANK_MS), ...loading]);
  clearTimeout(timer);
  withdraw();
  return loaded;
}

// A click on a sound or a video plays it, so choosing it takes a separate button.
function optionOf({ frame, plays, item }, position, all) {
  const isPair = all.length === 2;
  const name = isPair ? `the ${SIDES[position]} one` : `option ${position + 1}`;
  const button = plays ? html("button", { class: "choose" }, "Choose") : frame;
  fill(button, { "aria-label": item.kind !== "text" && `Choose ${name}`, "aria-disabled": "true" }, []);
  const cell = html("div", { id: isPair ? SIDES[position] : `option-${position}`, "data-key": !isPair && KEYS[position] },
    frame, plays && button);
  return { cell, button };
}

// Holds choices back until a double click is over, and until the study's own conditions are met.
class Holdback {
  #reasons = new Set();
  #isOpen = false;
  withdraw = () => {};

  constructor(study, stimuli) {
    const { min_play_seconds: toPlay, min_view_seconds: toView } = study;
    const played = Promise.all(stimuli.map((each) => each.played(toPlay)));
    this.open = Promise.all([
      doubleClickOver(),
      toPlay && this.#until(played, "Please play each one first."),
      toView && this.#until(sleep(1000 * toView), "Please wait a moment."),
    ]).then(() => { this.#isOpen = true; });
  }

  async #until(over, reason) {
    this.#reasons.add(reason);
    await over;
    this.#reasons.delete(reason);
    this.withdraw();
  }

  // Whether a choice is refused now. If so, the participant is told why.
  refuses() {
    const [reason] = this.#reasons;
    if (reason) this.withdraw = notify(reason);
    return !this.#isOpen;
  }
}

function showPicks(options, picks, { picks: wanted, question }) {
  const labels = question === "best_worst" ? ENDS : ORDINALS;
  options.forEach(({ cell, button }, at) => {
    const rank = picks.indexOf(at);
    button.setAttribute("aria-pressed", rank >= 0);
    if (rank >= 0) cell.dataset.rank = labels[rank] ?? `${rank + 1}th`;
    else delete cell.dataset.rank;
  });
  byId("confirm").disabled = picks.length < wanted;
  if (picks.length === wanted) byId("confirm").focus();
}

// Resolves to the positions of the picks, or to "tie". A single pick counts at once; several can be taken back until they are confirmed.
function choose(options, study, holdback) {
  const wanted = study.picks;
  return new Promise((resolve) => {
    let picks = [];
    let lastClick = {};
    function toggle(position) {
      if (holdback.refuses()) return;
      picks = picks.includes(position) ? picks.filter((p) => p !== position) : [...picks, position].slice(0, wanted);
      if (wanted === 1) resolve(picks);
      else showPicks(options, picks, study);
    }
    options.forEach(({ button }, position) => button.addEventListener("click", ({ timeStamp }) => {
      const isDouble = lastClick.position === position && timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS;
      lastClick = { position, timeStamp };
      if (!(isDouble && picks.includes(position))) toggle(position);
    }));
    byId("confirm").onclick = () => resolve(picks);
    const tie = () => study.ties && !holdback.refuses() && resolve("tie");
    byId("tie").onclick = tie;
    document.onkeydown = (event) => {
      const keys = options.length === 2 ? ["ArrowLeft", "ArrowRight"] : KEYS.slice(0, options.length);
      const position = keys.findIndex((key) => key.toLowerCase() === event.key.toLowerCase());
      if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
      if (position >= 0) toggle(position);
      else if (event.key === "ArrowDown" || event.key === "=") tie();
    };
  });
}

// Resolves to the answer, or to null if something in the question turns out to be broken.
async function present(question, study, head, stimuli) {
  const all = [head, ...stimuli].filter(Boolean);
  const options = stimuli.map(optionOf);
  byId("head").hidden = !head;
  show("head", head?.frame ?? "");
  show("options", ...options.map(({ cell }) => cell));
  byId("confirm").disabled = true;
  byId("tie").setAttribute("aria-disabled", "true");
  [byId("message").hidden, byId("question").hidden] = [true, false];
  byId("question").dataset.id = question.id;
  onresize = () => layOut(question.options);
  layOut(question.options);
  scrollTo(0, 0);
  await new Promise(requestAnimationFrame);

  const shownAt = performance.now();
  const holdback = new Holdback(study, all);
  const buttons = [...options.map(({ button }) => button), byId("tie")];
  holdback.open.then(() => buttons.forEach((button) => button.removeAttribute("aria-disabled")));
  const choice = await Promise.race([choose(options, study, holdback), ...all.map(({ broken }) => broken)]);
  noteAction();
  holdback.withdraw();
  [document.onkeydown, onresize, byId("question").hidden] = [null, null, true];
  return choice ? { question: question.id, choice, response_time: (performance.now() - shownAt) / 1000 } : null;
}

// Loads and presents a question. Broken items are added to `unshowable`.
async function ask(question, study) {
  const [head, ...stimuli] = await loadAll(question);
  const all = [head, ...stimuli].filter(Boolean);
  const answer = all.some(({ isBroken }) => isBroken) ? null : await present(question, study, head, stimuli);
  for (const stimulus of all) {
    if (stimulus.isBroken) unshowable.add(stimulus.item.index);
    stimulus.release();
  }
  return answer;
}
