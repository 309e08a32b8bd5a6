// Which items get a picture or a label, and where, so that none covers another. All in pixels.
"use strict";

const MOST_TRIED = 1200; // of the items in view; by then there is no room left
const MOST_LABELS = { usually: 250, inACrowd: 80 }; // more would hide the shape of a crowd
const FEW = 150; // up to so many dots, labels keep clear of all of them
const LABEL = { size: 11, height: 13, legendLine: 16, longest: 40, longestUnderPicture: 22, gap: 6 };
const PICTURE = { smallest: 40, largest: 72, gap: 3 };
const ROOMY = 3; // times the area of the pictures; with less, moving them aside makes a tangle
const AROUND = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];

const ruler = html("canvas").getContext("2d");
ruler.font = `${LABEL.size}px ${FONT.family}`;

function labelOf(name, longest) {
  const text = shortened(name, longest);
  return { text, width: ruler.measureText(text).width + 4, height: LABEL.height };
}

// A legend's keys, {label, colour, mark?}, as lines of plotly's text that fit the width.
function legendLines(title, keys, width) {
  const lines = [];
  let left = 0;
  for (const { label, colour, mark = "●" } of title ? [{ label: `${title}:`, mark: "" }, ...keys] : keys) {
    const text = shortened(label, LABEL.longestUnderPicture);
    const needed = 1.1 * ruler.measureText(`${mark} ${text}`).width + 14;
    if (needed > left) [lines[lines.length], left] = ["", width];
    lines[lines.length - 1] += `${mark && `<span style="color:${colour}">${mark}</span> `}${literal(text)}   `;
    left -= needed;
  }
  return lines;
}

// Boxes are {x, y, width, height}, about their centres.
const overlap = (a, b) =>
  2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;

// spots: {item, x, y, end?, pressing, ringed}, the most wanted first. One that is pressing is shown if at all
// possible. Gives the pictures and the labels, each a box with its spot.
function arrange(spots, { width, height }, shown) {
  const tried = spots.slice(0, MOST_TRIED);
  const [taken, pictures, labels] = [[], [], []];
  const inFrame = (box) =>
    box.width <= 2 * Math.min(box.x, width - box.x) && box.height <= 2 * Math.min(box.y, height - box.y);
  const free = (box) => inFrame(box) && !taken.some((other) => overlap(box, other));
  const dotOf = ({ x, y }) => ({ x, y, width: 7, height: 7 });

  const pictured = new Set(shown.pictures ? tried.filter((spot) => spot.item.image) : []);
  const roomEach = (width * height) / pictured.size;
  const size = clamp(0.4 * Math.sqrt(roomEach), PICTURE.smallest, PICTURE.largest);
  const side = size + PICTURE.gap;
  const done = new Set();

  function placePicture(spot, shifts) {
    const label = (shown.labels || spot.pressing) && labelOf(spot.item.item, LABEL.longestUnderPicture);
    for (const [right, down] of shifts) {
      const box = { spot, x: spot.x + right * side, y: spot.y + down * side, width: side, height: side };
      const below = label && { ...label, spot, x: box.x, y: box.y + (size + label.height) / 2 + 1 };
      const boxes = [box, below].filter(Boolean);
      if (!boxes.every(free)) continue;
      taken.push(...boxes);
      pictures.push({ ...box, size, moved: right !== 0 || down !== 0 });
      if (below) labels.push(below);
      done.add(spot);
      return;
    }
  }

  function placeLabel(spot, reaches) {
    const label = labelOf(spot.item.item, LABEL.longest);
    const boxes = reaches.flatMap((reach) => AROUND.map(([right, down]) => {
      const gap = right && down ? reach / 2 : reach;
      const [x, y] = [spot.x + right * (gap + label.width / 2), spot.y + down * (gap + label.height / 2)];
      return { ...label, spot, x, y, moved: reach > 2 * LABEL.gap };
    }));
    const box = boxes.find(free);
    if (!box) return;
    taken.push(box, dotOf(spot));
    labels.push(box);
    done.add(spot);
  }

  const inPlace = [[0, 0]];
  const aside = [0.4, 0.8, 1.3, 1.9].flatMap((far) => AROUND.map(([right, down]) => [far * right, far * down]));
  const pressing = tried.filter((spot) => spot.pressing);
  // Of two maps, each dot may be the end of a move, so labels keep clear of all that they can.
  const ofTwo = tried.filter((spot) => spot.end && (spots.length <= FEW || spot.pressing));
  taken.push(...[...pressing, ...ofTwo].filter((spot) => !pictured.has(spot)).flatMap((spot) => [spot, spot.end ?? spot]).map(dotOf));
  for (const spot of pressing) {
    if (pictured.has(spot)) placePicture(spot, [...inPlace, ...aside]);
    if (!done.has(spot)) placeLabel(spot, [2 * LABEL.gap, 5 * LABEL.gap, 9 * LABEL.gap]);
  }
  for (const shifts of roomEach > ROOMY * side ** 2 ? [inPlace, aside] : [inPlace]) {
    for (const spot of pictured) if (!done.has(spot)) placePicture(spot, shifts);
  }
  if (shown.labels) {
    const few = spots.length <= FEW;
    const most = spots.length > MOST_TRIED ? MOST_LABELS.inACrowd : MOST_LABELS.usually;
    const plain = tried.filter((spot) => !done.has(spot) && !pictured.has(spot));
    if (few) taken.push(...plain.map(dotOf));
    for (const spot of plain) {
      if (labels.length < most && (few || free(dotOf(spot)))) placeLabel(spot, [spot.ringed ? 2 * LABEL.gap : LABEL.gap]);
    }
    for (const spot of few ? plain : []) if (!done.has(spot)) placeLabel(spot, [4 * LABEL.gap]);
  }
  return { pictures, labels, named: done };
}
