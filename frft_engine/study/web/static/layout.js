// Fits a question to the screen: as large as it can be with all of it in view.
"use strict";

// In pixels.
const GAP = 10;
const LARGEST = 380;
const SMALLEST = 40; // a finger's width
const NARROWEST_TEXT = 84;
const EASY_TO_READ = 280; // for a text of any length
const [LARGEST_FONT, SMALLEST_FONT] = [19, 15];
const MOST_IN_ONE_ROW = 5;

// The width that a text needs, so that no word is broken and a long text is not a thin strip.
function widthFor(text) {
  const longestWord = Math.max(...text.split(/\s+/).map((word) => word.length));
  return clamp(Math.max(24 + 9 * longestWord, 22 * Math.sqrt(text.length)), NARROWEST_TEXT, EASY_TO_READ);
}

// The numbers of columns that fill their rows as evenly as can be, from most to fewest.
function columnChoices(options) {
  const choices = new Set(Array.from({ length: options }, (_, at) => Math.ceil(options / (at + 1))));
  return [...choices].filter((columns) => columns < options || options <= MOST_IN_ONE_ROW);
}

function layOut(items) {
  const set = (name, value) => byId("question").style.setProperty(`--${name}`, value);
  const overflow = () => document.body.getBoundingClientRect().height - innerHeight;

  function inColumns(columns) {
    const width = Math.min(LARGEST, (byId("options").clientWidth - GAP * (columns - 1)) / columns);
    const rows = Math.ceil(items.length / columns) + !byId("head").hidden;
    set("columns", columns);
    set("width", `${Math.floor(width)}px`);
    set("font", `${Math.min(LARGEST_FONT, Math.max(SMALLEST_FONT, width / 7))}px`);
    let side = Math.floor(width);
    for (set("side", `${side}px`); overflow() > 0 && side > SMALLEST; set("side", `${side}px`)) {
      side = Math.max(SMALLEST, side - Math.max(2, Math.ceil(overflow() / rows)));
    }
    return { columns, width, side };
  }

  const choices = columnChoices(items.length);
  if (items.every(({ kind }) => kind === "text" || kind === "audio")) {
    const needed = Math.max(...items.map(({ kind, name }) => (kind === "text" ? widthFor(name) : NARROWEST_TEXT)));
    choices.find((columns) => inColumns(columns).width >= needed); // inColumns applies each layout that it tries
  } else if (items.length === 2) {
    inColumns(2); // side by side, to match the arrow keys
  } else {
    inColumns(choices.map(inColumns).reduce((best, each) => (each.side > best.side ? each : best)).columns);
  }
  if (overflow() > 0) set("font", `${SMALLEST_FONT}px`); // past this, the page scrolls
}
