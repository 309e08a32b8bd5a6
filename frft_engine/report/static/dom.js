// Elements, numbers and tables, for every page. All text goes in as text nodes.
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

// Each column is [title, cell(row), isNumber?], or is false to be left out.
function table(offered, rows, rowClass = () => null) {
  const columns = offered.filter(Boolean);
  const kind = (isNumber) => ({ class: isNumber && "number" });
  return html("div", { class: "scroll", tabindex: 0 }, html("table", {},
    html("thead", {}, html("tr", {}, columns.map(([title, , n]) => html("th", kind(n), title)))),
    html("tbody", {}, rows.map((row) => html("tr", { class: rowClass(row) },
      columns.map(([, cell, n]) => html("td", kind(n), cell(row)))))),
  ));
}
