// Messages and notices, and the pause that makes a double click one action.
"use strict";

const DOUBLE_CLICK_MS = 550; // systems take two clicks up to 500 ms apart for a double click
let actedAt = -Infinity;

const noteAction = () => { actedAt = performance.now(); };
const msUntilDoubleClickOver = () => Math.max(0, actedAt + DOUBLE_CLICK_MS - performance.now());
const doubleClickOver = () => sleep(msUntilDoubleClickOver());

// Of the page's sections; null for none.
function showOnly(id) {
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== id;
}

// Shows a notice, and returns a function that takes it down.
function notify(text) {
  byId("notice").textContent = text;
  return () => { if (byId("notice").textContent === text) byId("notice").textContent = ""; };
}

// Shows a message with a button for each label, and resolves to the label that was pressed.
async function say(title, text, ...labels) {
  await doubleClickOver();
  showOnly("message");
  write(byId("title"), title);
  write(byId("text"), text);
  const buttons = labels.map((label) => html("button", {}, label));
  show("ways", ...buttons);
  byId("title").focus(); // not a button: consent must take a deliberate step
  if (!buttons.length) return null;
  const { target } = await Promise.race(buttons.map((button) => once(button, "click")));
  noteAction();
  showOnly(null);
  return target.textContent;
}

// A held Enter or space bar would otherwise press each new button.
addEventListener("keydown", (event) => event.repeat && ["Enter", " "].includes(event.key) && event.preventDefault(), true);
