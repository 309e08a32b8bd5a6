// One question: loading it, and showing it until there is a reply.
"use strict";

const BLANK_MS = 150; // of blank screen between questions, so that the change is noticed
const LOADING_MS = 400; // before the page shows that it is loading
const SIDES = ["left", "right"];

function prepareQuestions() {
  const { classList } = byId("question");
  classList.toggle("holds-back", study.min_view_seconds + study.min_play_seconds > 0);
  classList.toggle("confirms", study.picks > 1);
  classList.toggle("pages", study.long_texts);
  byId("confirming").hidden = study.picks === 1;
  byId("tying").hidden = !study.ties;
  byId("undo").hidden = !study.undo;
  byId("peek").hidden = !study.solo;
}

// Resolves to the head, if there is one, and the options.
async function loadAll({ head, options }) {
  let withdraw = () => {};
  const timer = setTimeout(() => { withdraw = notify("Loading…"); }, LOADING_MS);
  const load = (item, label, tag) => new Stimulus(item, { label, tag, asPage: study.long_texts }).load(download);
  const [, ...loaded] = await Promise.all([
    sleep(BLANK_MS),
    head && load(head, "the one above", "div"),
    ...options.map((item, at) => load(item, `option ${at + 1}`, "button")),
  ]);
  clearTimeout(timer);
  withdraw();
  return loaded;
}

const nameOf = ({ kind, name, text }) =>
  study.show_names && !(kind === "text" && text === name) && html("span", { class: "name" }, directed(name));

// A click on a sound, a video or a page is for playing or reading it, so choosing it takes a separate button.
function optionOf(stimulus, position, isCheck) {
  const { element, frame, plays, isPage, item, label } = stimulus;
  const isPair = study.options === 2;
  const button = plays || isPage ? html("button", { class: "choose" }, "Choose") : frame;
  const isItsOwnLabel = button === frame && item.kind === "text";
  fill(button, { "aria-label": !isItsOwnLabel && `Choose ${label}`, "aria-disabled": "true" }, []);
  // A check names an option by its number; and among whole pages, a reader must know that another follows.
  const number = isCheck ? html("strong", {}, count(position + 1)) : study.long_texts && html("span", { class: "place" }, `Option ${position + 1} of ${study.options}`);
  const cell = html("div", { id: isPair ? SIDES[position] : `option-${position}`, "data-key": !isPair && !isCheck && KEYS[position] },
    number, element, nameOf(item), button !== frame && button);
  return { cell, button };
}

function draw({ question, may_undo: mayUndo }, head, stimuli) {
  const isCheck = Boolean(question.instruction);
  const options = stimuli.map((each, position) => optionOf(each, position, isCheck));
  byId("head").hidden = !head;
  const lead = study.long_texts && html("span", { class: "place" }, `The question and its ${study.options} options follow this.`);
  show("head", ...(head ? [lead, head.element, nameOf(head.item)].filter(Boolean) : []));
  write(byId("prompt"), question.instruction ?? study.prompt);
  show("options", ...options.map(({ cell }) => cell));
  offerToEnlarge([head, ...stimuli].filter((each) => each?.isPicture));
  show("keys", keysInWords());
  byId("confirm").disabled = true;
  byId("undo").disabled = !mayUndo;
  byId("tie").setAttribute("aria-disabled", "true");
  byId("question").classList.toggle("check", isCheck);
  byId("question").dataset.id = question.id;
  showOnly("question");
  return options;
}

async function present(turn, head, stimuli) {
  const all = [head, ...stimuli].filter(Boolean);
  const options = draw(turn, head, stimuli);
  keepLaidOut(all);
  scrollTo(0, 0);
  await new Promise(requestAnimationFrame);

  const shownAt = performance.now();
  const holdback = new Holdback(all);
  const buttons = [...options.map(({ button }) => button), byId("tie")];
  holdback.open.then(() => buttons.forEach((button) => button.removeAttribute("aria-disabled")));
  const choice = await Promise.race([choose(options, holdback), ...all.map(({ broken }) => broken)]);
  noteAction();
  holdback.withdraw();
  [document.onkeydown, onresize, byId("enlarge").onclick] = [null, null, null];
  showOnly(null);
  if (!choice || choice === UNDO || choice === PEEK) return choice;
  return { question: turn.question.id, choice, response_time: (performance.now() - shownAt) / 1000 };
}

// Resolves to the answer, to UNDO or to PEEK; or to nothing if an item is broken, which is then added to `unshowable`.
async function ask(turn) {
  const [head, ...stimuli] = await loadAll(turn.question);
  const all = [head, ...stimuli].filter(Boolean);
  const reply = all.some(({ isBroken }) => isBroken) ? null : await present(turn, head, stimuli);
  for (const stimulus of all) {
    if (stimulus.isBroken) unshowable.add(stimulus.item.index);
    stimulus.release();
  }
  return reply;
}
