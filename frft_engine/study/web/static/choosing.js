// Taking a participant's reply to the question on show, by click, tap or key.
"use strict";

const KEYS = [..."123456789ABC"];
const ORDINALS = ["1st", "2nd", "3rd"];
const ENDS = ["best", "worst"];
const [TIE, UNDO, PEEK] = ["tie", "undo", "peek"]; // the replies that are no picks
const DRAG_PIXELS = 12;

// Holds choices back until a double click is over, and until the study's own conditions are met.
class Holdback {
  #reasons = new Set();
  #isOpen = false;
  withdraw = () => {};

  constructor(stimuli) {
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
    return !this.#isOpen || msUntilDoubleClickOver() > 1;
  }
}

// In a document ↓ scrolls, so there it is no answer.
const tieKeys = () => (study.long_texts ? ["="] : ["arrowdown", "="]);

function keysInWords() {
  return [
    study.options === 2 ? "Click, or press ← or →" : "Click, or press the key in an option's corner",
    study.ties && `, or ${study.long_texts ? "=" : "↓"} if they are equal`,
    study.picks > 1 && ". Do so again to take a pick back. Enter confirms",
    study.undo && ". U undoes",
    !byId("enlarge").hidden && ". Z enlarges",
    ".",
  ].filter(Boolean).join("");
}

function showPicks(options, picks) {
  const labels = study.question === "best_worst" ? ENDS : ORDINALS;
  options.forEach(({ cell, button }, at) => {
    const rank = picks.indexOf(at);
    button.setAttribute("aria-pressed", rank >= 0);
    if (rank >= 0) cell.dataset.rank = labels[rank] ?? `${rank + 1}th`;
    else delete cell.dataset.rank;
  });
  byId("confirm").disabled = picks.length < study.picks;
  if (picks.length === study.picks) byId("confirm").focus();
}

// Calls `work` for a click, but not where the pointer was dragged over a text, as readers do.
function onClick(button, work) {
  let down = null;
  if (button.classList.contains("text")) button.onpointerdown = (event) => { down = event; };
  button.onclick = (event) => {
    const isDrag = down && event.detail > 0 && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS;
    if (!isDrag) work(event);
  };
}

// `actions` are by key, in lower case.
function onKeys(actions) {
  document.onkeydown = (event) => {
    const isModified = event.altKey || event.ctrlKey || event.metaKey || (event.shiftKey && event.key.startsWith("Arrow"));
    if (!event.repeat && !isModified && !byId("viewer").open) actions.get(event.key.toLowerCase())?.();
  };
}

// Resolves to the positions of the picks, or to TIE, UNDO or PEEK.
// A single pick counts at once; several can be taken back until they are confirmed.
function choose(options, holdback) {
  return new Promise((resolve) => {
    let picks = [];
    let lastClick = {};
    function toggle(position) {
      if (holdback.refuses()) return;
      holdback.withdraw();
      if (picks.includes(position)) picks = picks.filter((other) => other !== position);
      else if (picks.length < study.picks) picks.push(position);
      else holdback.withdraw = notify(`You have chosen ${study.picks} already. Choose one of them again to take it back.`);
      if (study.picks === 1) resolve(picks);
      else showPicks(options, picks);
    }
    options.forEach(({ button }, position) => onClick(button, ({ timeStamp }) => {
      const isDouble = lastClick.position === position && timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS;
      lastClick = { position, timeStamp };
      if (!(isDouble && picks.includes(position))) toggle(position);
    }));
    byId("confirm").onclick = () => resolve(picks);
    byId("tie").onclick = () => study.ties && !holdback.refuses() && resolve(TIE);
    byId("undo").onclick = ({ detail }) => detail < 2 && resolve(UNDO);
    byId("peek").onclick = () => resolve(PEEK);

    const pickKeys = options.length === 2 ? ["ArrowLeft", "ArrowRight"] : KEYS.slice(0, options.length);
    const pressing = (id) => () => byId(id).hidden || byId(id).click();
    onKeys(new Map([
      ...pickKeys.map((key, position) => [key.toLowerCase(), () => toggle(position)]),
      ...tieKeys().map((key) => [key, pressing("tie")]),
      ["u", pressing("undo")],
      ["z", pressing("enlarge")],
    ]));
  });
}
