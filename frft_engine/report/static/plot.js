// Plotly as every page uses it: one look, names that stay text, and the view as a file.
"use strict";

const COLOURS = { ink: "#1d2330", quiet: "#5a6373", line: "#dde1e8", accent: "#2159b8", warn: "#b4480b", band: "rgba(33, 89, 184, 0.13)" };
const GROUP_LOOKS = [{ colour: COLOURS.accent, symbol: "circle" }, { colour: COLOURS.warn, symbol: "diamond" }];
const [MOVED, UNMOVED] = [{ color: COLOURS.ink, width: 1.8 }, { color: "#b9bfca", width: 1 }]; // lines between two groups
const FONT = { family: "Helvetica, Arial, sans-serif", size: 12, color: COLOURS.ink };
const AXIS = { gridcolor: COLOURS.line, linecolor: COLOURS.line, zeroline: false };
const XLINK = "http://www.w3.org/1999/xlink";
const THUMBNAIL_PIXELS = 160;
const PNG_SCALE = 3; // a plot 700 pixels wide then fills 7 inches at 300 dpi

// Plotly reads tags and entities in any text. Pass users' text through this, and never put it in a
// template, where "%{x}" means something. Control characters would make an SVG file unreadable.
const literal = (text) =>
  text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ");

// Cuts a name in the middle, since the names of files tend to differ at their ends.
function shortened(name, longest) {
  const letters = [...name];
  if (letters.length <= longest) return name;
  return `${letters.slice(0, longest / 2).join("")}…${letters.slice(1 - longest / 2).join("")}`;
}

// Draws into `element`, or updates what it holds.
function plot(element, traces, layout = {}, config = {}) {
  return Plotly.react(element, traces, {
    font: FONT, showlegend: false, margin: { l: 56, r: 16, t: 12, b: 44 }, hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: COLOURS.quiet, font: FONT },
    ...layout, xaxis: { ...AXIS, ...layout.xaxis }, yaxis: { ...AXIS, ...layout.yaxis },
  }, {
    // Plotly's own buttons cannot be reached by keyboard, and one of them uploads the data.
    displayModeBar: false, showTips: false, typesetMath: false, responsive: true, ...config,
  });
}

function makeScalable(layer) {
  layer.setAttribute("viewBox", `0 0 ${layer.getAttribute("width")} ${layer.getAttribute("height")}`);
}

// Plotly draws at the screen's size in pixels. The style sheet scales that to the paper.
const layers = () => document.querySelectorAll(".main-svg");
addEventListener("beforeprint", () => layers().forEach(makeScalable));
addEventListener("afterprint", () => layers().forEach((layer) => layer.removeAttribute("viewBox")));

async function pngThumbnail(url) {
  const image = await loaded(url);
  return painted(image, Math.min(1, THUMBNAIL_PIXELS / Math.max(image.width, image.height))).toDataURL();
}

// A copy of what is on screen. `Plotly.toImage` would decode entities in names a second time.
async function svgText(element) {
  const [drawing, overlay] = [...element.querySelectorAll(".main-svg")].map((layer) => layer.cloneNode(true));
  drawing.prepend(svg("rect", { width: "100%", height: "100%", fill: "#fff" }));
  drawing.append(...overlay.children);
  for (const part of drawing.querySelectorAll(".draglayer, .hoverlayer, .zoomlayer")) part.remove();
  // Plotly keeps its lines one pixel wide at any scale, so they would all but vanish from a large picture.
  for (const part of drawing.querySelectorAll("[style*=vector-effect]")) part.style.removeProperty("vector-effect");
  // Drawing programs do not read WebP.
  await Promise.all([...drawing.querySelectorAll("image")].map(async (image) =>
    image.setAttributeNS(XLINK, "xlink:href", await pngThumbnail(image.href.baseVal))));
  makeScalable(drawing);
  return new XMLSerializer().serializeToString(drawing);
}

const asSvg = async (element) => new Blob([await svgText(element)], { type: "image/svg+xml" });

async function asPng(element) {
  const image = await loaded(`data:image/svg+xml;charset=utf-8,${encodeURIComponent(await svgText(element))}`);
  return new Promise((resolve) => painted(image, PNG_SCALE).toBlob(resolve));
}

// Two buttons, which save the plot in `element` as `name`.svg and `name`.png.
const saveButtons = (element, name) => Object.entries({ svg: asSvg, png: asPng }).map(([suffix, convert]) =>
  html("button", {
    "aria-label": `Save ${name} as ${suffix.toUpperCase()}`,
    onclick: async () => saveFile(`${name}.${suffix}`, await convert(element)),
  }, suffix.toUpperCase()));
