// The ranking that someone sees who sorts their own items.
"use strict";

const GLIMPSE = 140; // characters of an item's text
const SAVED_PIXELS = 480; // of a picture's longer side, on the saved page

function rankEntry({ item, rank, low, high, shown }) {
  const isPicture = shown.kind === "image" || shown.kind === "pdf";
  const text = shown.kind === "text" && shown.text !== item ? [...shown.text.slice(0, 2 * GLIMPSE)] : [];
  return html("li", {},
    isPicture && html("img", { loading: "lazy", decoding: "async", src: shown.url, alt: "" }),
    html("strong", {}, count(rank)), directed(item),
    text.length > 0 && html("small", {}, directed(text.slice(0, GLIMPSE).join("") + (text.length > GLIMPSE ? "…" : ""))),
    low !== high && html("small", {}, `may be anywhere from ${count(low)} to ${count(high)}`));
}

// A small copy of a picture, as a data URL.
async function smallCopy(url) {
  const picture = await loaded(url);
  const canvas = painted(picture, SAVED_PIXELS / Math.max(picture.width, picture.height));
  // White behind it, since a JPEG has no transparency.
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", globalCompositeOperation: "destination-over" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.85);
}

// The ranking as it is on show, in one file that needs nothing else.
async function savePage() {
  const copy = byId("ranking").cloneNode(true);
  const style = await (await download("static/participant.css")).text();
  const pictures = [...copy.querySelectorAll("img")];
  copy.querySelector("#ranking-ways").remove();
  for (const [at, picture] of pictures.entries()) {
    const withdraw = notify(`Saving: ${count(at + 1)} of ${count(pictures.length)}…`);
    picture.src = await smallCopy(picture.src).catch(() => "");
    withdraw();
  }
  const head = html("head", {}, html("meta", { charset: "utf-8" }), document.querySelector("[name=viewport]").cloneNode(), html("title", {}, study.title));
  saveFile("ranking.html", new Blob([`<!doctype html><html lang="en">${head.outerHTML}<style>${style}</style><main>${copy.outerHTML}</main>`]));
}

// Resolves to the next turn, once they go on or take an answer back.
async function showRanking(turn) {
  const [{ order, top, stop_explained: why }] = await Promise.all([api("ranking"), doubleClickOver()]);
  const isDone = turn.status === "done";
  const goOn = !isDone && html("button", {}, "Go on ranking");
  const takeBack = isDone && turn.may_undo && html("button", {}, "Undo the last answer");
  const saves = [
    html("button", { onclick: ({ detail }) => detail < 2 && savePage() }, "Save as a page"),
    html("a", { href: "ranking.csv", download: "ranking.csv" }, "Save as a table"),
  ];
  show("ranking-title", isDone ? "Your ranking" : "Your ranking so far");
  show("ranking-note", [
    `From ${several(turn.answered, "answer")}.`,
    why && `It has stopped, since ${why}.`,
    top && `The questions were about the first ${count(top)}, so the others are only roughly placed.`,
  ].filter(Boolean).join(" "));
  show("ranking-ways", ...[goOn, ...saves, takeBack].filter(Boolean));
  show("ranks", ...order.map(rankEntry));
  byId("ranks").classList.toggle("written", !byId("ranks").querySelector("img"));
  byId("progress").hidden = true;
  showOnly("ranking");
  byId("ranking-title").focus();

  const wayOut = goOn || takeBack;
  if (!wayOut) return new Promise(() => {}); // the ranking stays on show
  await once(wayOut, "click");
  noteAction();
  showOnly(null);
  return isDone ? undo(turn) : next();
}
