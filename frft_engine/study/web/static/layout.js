// Fits a question to the screen: as large as it can be with all of it in view.
"use strict";

// In pixels.
const GAP = 10;
const FRAME = 12; // what a frame adds to a picture
const USUAL = 380; // the most for a text, a colour or a sound, and what a smaller picture is enlarged to
const SMALLEST = 40; // a finger's width
const NARROWEST_TEXT = 84;
const EASY_TO_READ = 280; // for a text that is no page
const [NARROWEST_PAGE, WIDEST_PAGE, LOWEST_PAGE] = [340, 860, 160];
const PHONE = 600; // across, at most
const [LARGEST_FONT, PAGE_FONT, SMALLEST_FONT] = [19, 18, 15];
const MOST_IN_ONE_ROW = 5;

const setSize = (name, pixels) => byId("question").style.setProperty(`--${name}`, pixels === null ? "none" : `${Math.floor(pixels)}px`);
const overflow = () => document.body.getBoundingClientRect().height - innerHeight;
const columnWidth = (columns) => (byId("options").clientWidth - GAP * (columns - 1)) / columns;

// The numbers of columns that fill their rows as evenly as can be, from most to fewest.
function columnChoices() {
  const { options } = study;
  const choices = new Set(Array.from({ length: options }, (_, at) => Math.ceil(options / (at + 1))));
  return [...choices].filter((columns) => columns < options || options <= MOST_IN_ONE_ROW);
}

// Sets frames of this size in columns, and lowers them until all are in view. Returns their height.
function fitInColumns(columns, width, height, lowest) {
  const rows = Math.ceil(study.options / columns) + !byId("head").hidden;
  byId("question").style.setProperty("--columns", columns);
  setSize("width", width);
  for (setSize("height", height); overflow() > 0 && height > lowest; setSize("height", height)) {
    height = Math.max(lowest, height - Math.max(2, Math.ceil(overflow() / rows)));
  }
  return height;
}

// Side by side, each scrolling by itself. On a phone they are whole, and the window scrolls instead.
function layOutPages(stimuli) {
  const columns = columnChoices().find((each) => columnWidth(each) >= NARROWEST_PAGE) ?? 1;
  const areWhole = columns === 1 || innerHeight < 3 * LOWEST_PAGE;
  byId("question").classList.toggle("whole-pages", areWhole);
  setSize("font", PAGE_FONT);
  fitInColumns(columns, Math.min(WIDEST_PAGE, columnWidth(columns)), innerHeight, LOWEST_PAGE);
  if (areWhole) setSize("height", null);
  else if (overflow() > 0) setSize("height", innerHeight / 2); // there are too many to have all in view
  for (const { frame } of stimuli) {
    // Many systems hide scroll bars, and a page that is cut at a paragraph's end would seem whole.
    frame.onscroll = () => frame.classList.toggle("goes-on", frame.scrollHeight - frame.scrollTop - frame.clientHeight > PAGE_FONT);
    frame.onscroll();
  }
}

// The width that a text needs, so that no word is broken and a sentence is not a thin strip.
function widthFor({ kind, text }) {
  if (kind !== "text") return NARROWEST_TEXT;
  const longestWord = Math.max(...text.split(/\s+/).map((word) => word.length));
  return clamp(Math.max(24 + 9 * longestWord, 22 * Math.sqrt(text.length)), NARROWEST_TEXT, EASY_TO_READ);
}

function layOutTexts(stimuli) {
  const needed = Math.max(...stimuli.map(({ item }) => widthFor(item)));
  const columns = columnChoices().find((each) => columnWidth(each) >= needed) ?? 1;
  const width = Math.min(USUAL, columnWidth(columns));
  setSize("font", clamp(width / 7, SMALLEST_FONT, LARGEST_FONT));
  fitInColumns(columns, width, width, SMALLEST);
  if (overflow() > 0) setSize("font", SMALLEST_FONT); // past this, the page scrolls
}

// All frames are alike, and as large as the largest picture needs.
function layOutPictures(stimuli) {
  const sizes = stimuli.map(({ size }) => size ?? { width: USUAL, height: USUAL });
  const [flattest, tallest] = extent(sizes.map(({ width, height }) => height / width));
  const longest = Math.max(USUAL, ...sizes.flatMap(({ width, height }) => [width, height]));
  const narrowest = stimuli.some(({ plays }) => plays) ? NARROWEST_TEXT : SMALLEST;

  function inColumns(columns) {
    const widest = Math.min(longest + FRAME, columnWidth(columns));
    const highest = Math.max(SMALLEST, FRAME + Math.min(longest, (widest - FRAME) * tallest));
    let height = fitInColumns(columns, widest, highest, SMALLEST);
    const width = Math.min(widest, Math.max(narrowest, FRAME + (height - FRAME) / flattest));
    height = fitInColumns(columns, width, height, SMALLEST); // names may wrap now
    return { columns, area: overflow() > 0 ? -overflow() : width * height };
  }

  setSize("font", SMALLEST_FONT);
  // Two options stand side by side, to match the arrow keys; but a phone has none.
  const isSideBySide = study.options === 2 && (innerWidth > PHONE || !byId("head").hidden);
  const layouts = (isSideBySide ? [2] : columnChoices()).map(inColumns);
  inColumns(layouts.reduce((best, each) => (each.area > best.area ? each : best)).columns);
}

function layOut(stimuli) {
  if (study.long_texts) layOutPages(stimuli);
  else if (stimuli.every(({ item }) => item.kind === "text" || item.kind === "audio")) layOutTexts(stimuli);
  else layOutPictures(stimuli);
}

// A phone's address bar hides as they scroll, which changes the height alone. That must not move the reader's place.
function keepLaidOut(stimuli) {
  let width = innerWidth;
  layOut(stimuli);
  onresize = () => {
    const hasScrolled = scrollY > 0 || stimuli.some(({ frame }) => frame.scrollTop > 0);
    if (innerWidth !== width || !hasScrolled) layOut(stimuli);
    width = innerWidth;
  };
}
