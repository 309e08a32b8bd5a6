// The ranking that someone sees who sorts their own items.
"use strict";

const GLIMPSE = 140; // characters of an item's text

function rankEntry({ item, low, high, shown }, at) {
  const isPicture = shown.kind === "image" || shown.kind === "pdf";
  const text = shown.kind === "text" && shown.text !== item ? [...shown.text.slice(0, 2 * GLIMPSE)] : [];
  return html("li", {},
    isPicture && html("img", { loading: "lazy", decoding: "async", src: shown.url, alt: "" }),
    html("strong", {}, count(at + 1)), directed(item),
    text.length > 0 && html("small", {}, directed(text.slice(0, GLIMPSE).join("") + (text.length > GLIMPSE ? "…" : ""))),
    low !== high && html("small", {}, `may be anywhere from ${count(low)} to ${count(high)}`));
}

// Resolves to the next turn, once they go on or take an answer back.
async function showRanking(turn) {
  const [{ order, top, stop_explained: why }] = await Promise.all([api("ranking"), doubleClickOver()]);
  const isDone = turn.status === "done";
  const goOn = !isDone && html("button", {}, "Go on ranking");
  const takeBack = isDone && turn.may_undo && html("button", {}, "Undo the last answer");
  const save = (name, label) => html("a", { href: `download/${name}`, download: name }, label);
  show("ranking-title", isDone ? "Your ranking" : "Your ranking so far");
  show("ranking-note", [
    `From ${several(turn.answered, "answer")}.`,
    why && `It has stopped, since ${why}.`,
    top && `The questions were about the first ${count(top)}, so the others are only roughly placed.`,
  ].filter(Boolean).join(" "));
  show("ranking-ways", ...[goOn, save("order.csv", "Save as a table"), save("report.html", "Save as a report"), takeBack].filter(Boolean));
  show("ranks", ...order.map(rankEntry));
  byId("ranks").classList.toggle("written", !byId("ranks").querySelector("img"));
  byId("progress").hidden = true;
  showOnly("ranking");
  byId("ranking-title").focus();

  await (goOn || takeBack ? once(goOn || takeBack, "click") : new Promise(() => {}));
  noteAction();
  showOnly(null);
  return isDone ? api("undo", { answered: turn.answered }) : next();
}
