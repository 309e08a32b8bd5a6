// One view of the map, as plotly's traces and layout.
"use strict";

const MOST_MARKERS = 1000; // each is an element; more dots than this go into one path
const MOST_ELLIPSES = 150;
const DEVIATIONS = 2;
const BEZIER_CIRCLE = 0.5523; // how far a quarter circle's control points reach

function ellipsePath({ x, y, covariance: [a, b, c] }, frame) {
  const [middle, half, turn] = [(a + c) / 2, Math.hypot((a - c) / 2, b), Math.atan2(2 * b, a - c) / 2];
  const [long, short] = [middle + half, middle - half]
    .map((variance) => Math.max(DEVIATIONS * Math.sqrt(Math.max(variance, 0)) * frame.scale[0], 3));
  const at = ([u, v]) => frame.toUnits({
    x: x + long * u * Math.cos(turn) - short * v * Math.sin(turn),
    y: y - long * u * Math.sin(turn) - short * v * Math.cos(turn),
  });
  const k = BEZIER_CIRCLE;
  const quarter = ([u, v]) => `C${[[u - k * v, v + k * u], [k * u - v, k * v + u], [-v, u]].map(at).join(" ")}`;
  return `M${at([1, 0])}${[[1, 0], [0, 1], [-1, 0], [0, -1]].map(quarter).join("")}Z`;
}

function speckPath({ at: [x, y], colour }, frame) {
  const [dx, dy] = frame.scale.map((scale) => (colour ? 1.8 : 1) / scale);
  return `M${x - dx},${y - dy}H${x + dx}V${y + dy}H${x - dx}Z`;
}

const pathShape = (paths, fillcolor, line) =>
  paths.length > 0 && { type: "path", path: paths.join(""), layer: "between", fillrule: "nonzero", fillcolor, line };

function mapAxes(frame, axes, shares) {
  const axis = (k) => ({
    range: frame.ranges[k], exponentformat: "none", showgrid: false, showline: true, mirror: true, ticks: "outside", ticklen: 3,
    tickcolor: COLOURS.line, tickfont: { size: 11, color: COLOURS.quiet },
    title: { text: `axis ${axes[k] + 1} (${percent(shares[axes[k]])} of the spread)`, standoff: 6 },
  });
  const rows = { range: frame.ranges[1], visible: false, fixedrange: true };
  return { xaxis: axis(0), yaxis: frame.flat ? rows : axis(1) };
}

function heading(frame, axes, shares, legend) {
  const inView = frame.flat ? shares[0] : shares[axes[0]] + shares[axes[1]];
  const dimensions = frame.flat ? "its one axis" : `2 of ${shares.length} axes`;
  return {
    text: [`In view: ${percent(inView)} of the spread, on ${dimensions}`, ...legend].join("<br>"), font: { color: COLOURS.quiet }, align: "left",
    xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", showarrow: false,
  };
}

// spots are those in view. chosen, near and found are spots too, which may lie outside it.
// A spot has a `colour` if the map is coloured, and an `end` if it shows two groups.
function mapScene({ frame, axes, shares, spots, chosen, near, found, shown, arranged, legend, pictureOf }) {
  const { pictures, labels, named } = arranged;
  const trace = (name, boxes, more) => {
    const places = boxes.map((box) => (box ? frame.toUnits(box) : [null, null]));
    return { name, x: places.map(([x]) => x), y: places.map(([, y]) => y), hoverinfo: "skip", ...more };
  };
  const lines = (name, pairs, line) => trace(name, pairs.flatMap((pair) => [...pair, null]), { mode: "lines", line });
  const markers = (name, boxes, marker) => trace(name, boxes, {
    mode: "markers", marker, hoverinfo: "text", hovertext: boxes.map((box) => literal((box.spot ?? box).item.item)),
  });
  const pictureAt = new Map(pictures.map((picture) => [picture.spot, picture]));
  const ring = (spot, width) => {
    const picture = pictureAt.get(spot);
    const [x, y] = frame.toUnits(picture ?? spot);
    const reach = picture ? picture.size / 2 + 1 : 9;
    return {
      name: "ring", type: picture ? "rect" : "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: y,
      x0: -reach, x1: reach, y0: -reach, y1: reach, line: { color: COLOURS.warn, width },
    };
  };

  const underALabel = ({ x, y }) => labels.some((label) => overlap(label, { x, y, width: 0, height: 0 }));
  const others = spots.filter((spot) => !named.has(spot) && (spot.end || !underALabel(spot)));
  const colourOf = (spot) => spot.colour ?? COLOURS.accent;
  const isColoured = spots.some((spot) => spot.colour);
  const [shifted, arrows] = [false, true].map((moved) => spots.filter((spot) => spot.end && spot.item.moved === moved));
  const crowded = spots.length > MOST_MARKERS;
  const dotted = [...named].filter((spot) => !pictureAt.has(spot) || pictureAt.get(spot).moved);
  const moved = [...pictures, ...labels].filter((box) => box.moved);
  const traces = [
    lines("shifts", shifted.map((spot) => [spot, spot.end]), UNMOVED),
    markers("others", crowded ? [] : others, { size: isColoured ? 7 : 5, color: others.map(colourOf), opacity: named.size && !isColoured ? 0.45 : 1 }),
    markers("second", [...(crowded ? [] : shifted), ...arrows].map((spot) => ({ ...spot.end, spot })),
      { size: 7, color: GROUP_LOOKS[1].colour, symbol: GROUP_LOOKS[1].symbol }),
    lines("leaders", moved.map((box) => [box.spot, box.text ? nearestEdge(box, box.spot) : box]), { color: COLOURS.quiet, width: 0.75 }),
    lines("links", near.map((spot) => [chosen, spot].map((end) => pictureAt.get(end) ?? end)), { color: COLOURS.warn, width: 1.5 }),
    markers("named", dotted, { size: isColoured ? 9 : 7, color: dotted.map(colourOf) }),
    {
      ...lines("moves", arrows.map((spot) => [spot, spot.end]), MOVED), mode: "lines+markers",
      marker: { symbol: "arrow", angleref: "previous", standoff: 3, opacity: 1, color: MOVED.color, size: arrows.flatMap(() => [0, 12, 0]) },
    },
    markers("pictures", pictures, { size: pictures[0]?.size, opacity: 0 }), // for the pointer to find
    trace("labels", labels, {
      mode: "text", text: labels.map(({ text, spot }) => (spot.item.moved ? `<b>${literal(text)}</b>` : literal(text))),
      textfont: { size: LABEL.size, color: labels.map((label) => (label.spot === chosen ? COLOURS.warn : COLOURS.ink)) },
    }),
  ];

  const shaded = spots.length <= MOST_ELLIPSES ? spots : [...new Set([...named, ...spots])].slice(0, named.size || MOST_ELLIPSES);
  const shapes = [
    ...[...new Set(crowded ? others.map((spot) => spot.colour) : [])].map((colour) => pathShape(
      others.filter((spot) => spot.colour === colour).map((spot) => speckPath(spot, frame)), colour ?? "rgba(33, 89, 184, 0.35)", { width: 0 })),
    ...pictures.filter(({ spot }) => spot.colour).map(({ spot }) => ({ ...ring(spot, 2), name: "frame", line: { color: spot.colour, width: 2.5 } })),
    shown.uncertainty && pathShape(
      shaded.map((spot) => ellipsePath(spot, frame)), "rgba(33, 89, 184, 0.08)", { width: 0.5, color: "rgba(33, 89, 184, 0.3)" }),
    shown.uncertainty && chosen && pathShape([ellipsePath(chosen, frame)], "transparent", { width: 1, color: COLOURS.warn }),
    ...found.filter((spot) => spot !== chosen && frame.holds(spot)).map((spot) => ring(spot, 1)),
    chosen && frame.holds(chosen) && ring(chosen, 3),
  ];
  const layer = arrows.length + shifted.length > 0 ? "below" : "above"; // so that no picture hides a move
  const images = pictures.map((picture) => {
    const [[x, y], [sizex, sizey]] = [frame.toUnits(picture), frame.scale.map((scale) => picture.size / scale)];
    return { source: pictureOf(picture.spot.item), xref: "x", yref: "y", x, y, sizex, sizey, xanchor: "center", yanchor: "middle", layer };
  });
  const { margin } = frame;
  return [traces, {
    width: frame.width + margin.l + margin.r, height: frame.height + margin.t + margin.b, margin: { ...margin, autoexpand: false },
    dragmode: "pan", ...mapAxes(frame, axes, shares), annotations: [heading(frame, axes, shares, legend)],
    shapes: shapes.filter(Boolean), images: images.filter((image) => image.source),
  }];
}

const nearestEdge = (box, { x, y }) => ({
  x: clamp(x, box.x - box.width / 2, box.x + box.width / 2),
  y: clamp(y, box.y - box.height / 2, box.y + box.height / 2),
});
