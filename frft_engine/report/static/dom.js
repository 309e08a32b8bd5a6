// Elements, numbers, tables and saved files, for every page. All text goes in as text nodes.
"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child != null && child !== false) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const byId = (id) => document.getElementById(id);
const show = (id, ...nodes) => byId(id).replaceChildren(...nodes);
const count = (value) => value.toLocaleString("en");
const several = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (value, digits = 0) => (value == null ? "–" : `${(100 * value).toFixed(digits)}%`);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const extent = (values) =>
  values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

// The direction of most of a text's words. dir="auto" uses the first, which may be a foreign name.
function direction(text) {
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return leftward > 0 && 2 * leftward >= words.length ? "rtl" : "ltr";
}

// A user's text, in its own direction, and without effect on what stands around it.
const directed = (text) => html("bdi", { dir: direction(String(text)) }, text);

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// The items whose names hold `query`: the whole name first, then those that start with it.
function searched(items, query) {
  const wanted = folded(query.trim());
  const rank = (name) => [name === query, folded(name) === wanted, folded(name).startsWith(wanted), true].indexOf(true);
  const found = items.filter((item) => folded(item.item).includes(wanted));
  return found.map((item) => [rank(item.item), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

// For sorting by a column, up for `sign` 1 and down for -1. What is not known goes last either way.
function compare(a, b, sign) {
  if (a == null || b == null) return (a == null) - (b == null);
  return sign * (typeof a === "number" ? a - b : inOrder(a, b));
}

// Each column is [title, cell(row), isNumber?, sortKey(row)?], or is false to be left out.
// On a phone, the rows of a table that `isWide` become cards.
function table(offered, rows, rowClass = () => null, isWide = false) {
  const columns = offered.filter(Boolean);
  const kind = (isNumber) => ({ class: isNumber && "number" });
  const body = html("tbody");
  const list = (shown) => body.replaceChildren(...shown.map((row) => html("tr", { class: rowClass(row) },
    columns.map(([title, cell, n]) => html("td", { ...kind(n), "data-title": title }, cell(row))))));
  function sortBy(head, key) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentNode.children) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    list([...rows].sort((a, b) => compare(key(a), key(b), sign)));
  }
  const heads = columns.map(([title, , n, key]) => html("th", kind(n),
    key ? html("button", { onclick: ({ currentTarget }) => sortBy(currentTarget.parentNode, key) }, title) : title));
  list(rows);
  return html("div", { class: isWide ? "scroll cards" : "scroll", tabindex: 0 }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body));
}

function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function loaded(src) {
  const image = html("img", { src });
  await image.decode();
  return image;
}

function painted(image, scale) {
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(scale * side));
  const canvas = html("canvas", { width, height });
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage(image, 0, 0, width, height);
  return canvas;
}
