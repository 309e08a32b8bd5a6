// The participant's page. The server knows where they stand; this only shows each turn.
"use strict";

const BLANK_MS = 150; // between questions, so that a new one is seen to be new
const REDIRECT_MS = 3000;
const SIDES = ["left", "right"];
const KEYS = [..."123456789ABC"];
const ORDINALS = ["1st", "2nd", "3rd"];
const $ = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const element = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);

// Browsers may forbid storage, in frames for one. The page then lasts until a reload.
const stored = {
  get(key) { try { return JSON.parse(localStorage.getItem(`frft:${location.pathname}:${key}`)); } catch { return null; } },
  set(key, value) { try { localStorage.setItem(`frft:${location.pathname}:${key}`, JSON.stringify(value)); } catch {} },
};

function participantId() {
  const query = new URLSearchParams(location.search);
  const given = ["PROLIFIC_PID", "workerId", "participant"].map((name) => query.get(name)).find(Boolean);
  if (given) return given;
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  const id = stored.get("id") ?? Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join("");
  stored.set("id", id);
  return id;
}
const participant = participantId();

class Refused extends Error {}

// Tries until the server gives a final reply. Sending an answer twice is safe.
async function request(url, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (let pause = 300; ; pause = Math.min(2 * pause, 3000)) {
    try {
      const signal = AbortSignal.timeout(url.startsWith("api") ? 10_000 : 300_000);
      const response = await fetch(url, { ...options, signal });
      if (response.status < 500 && response.status !== 429) {
        const content = await response.blob();
        $("notice").textContent = "";
        if (response.ok) return content;
        throw new Refused(response.status);
      }
    } catch (error) {
      if (error instanceof Refused) throw error;
    }
    $("notice").textContent = "Reconnecting… Your answers are safe; please keep this page open.";
    await sleep(pause);
  }
}
const api = async (route, body) => JSON.parse(await (await request(`api/${route}`, body)).text());
const next = (consent = false) => api("next", { participant, consent });

// The answer is kept until the server has it, so that a reload sends it again.
async function send(answer) {
  stored.set(`unsent:${participant}`, answer);
  const turn = await api("answer", answer).catch(() => next());
  stored.set(`unsent:${participant}`, null);
  return turn;
}

function say(title, text, button) {
  [$("message").hidden, $("question").hidden] = [false, true];
  $("title").textContent = title;
  $("text").textContent = text;
  Object.assign($("proceed"), { hidden: !button, textContent: button ?? "" });
  $("title").focus(); // not the button: consent must take a deliberate step
  return button && new Promise((resolve) => { $("proceed").onclick = resolve; });
}

async function load({ kind, name, url }) {
  if (kind === "text") return element("span", { textContent: name });
  if (kind === "colour") {
    const swatch = element("div", { className: "swatch" });
    swatch.style.background = name;
    return swatch;
  }
  const src = URL.createObjectURL(await request(url));
  const media = kind === "image"
    ? element("img", { src, alt: "", draggable: false })
    : element(kind, { src, controls: true, preload: "auto", playsInline: true });
  // The whole file is here by now. Phones decode sound and video only once they are played.
  await new Promise((resolve, reject) => {
    media.onload = media.onloadedmetadata = resolve;
    media.onerror = () => reject(new Error(`This browser cannot show ${name}.`));
  });
  media.onplay = () => document.querySelectorAll("audio, video").forEach((other) => other === media || other.pause());
  return media;
}

// A player has buttons of its own, so its choice gets a separate one.
function option(content, position, count) {
  const plays = content instanceof HTMLMediaElement;
  const frame = element(plays ? "div" : "button", { className: "stimulus" });
  const button = plays ? element("button", { className: "choose", textContent: "Choose" }) : frame;
  const cell = element("div", { id: count === 2 ? SIDES[position] : `option-${position}` });
  frame.append(content);
  if (!content.textContent) button.ariaLabel = count === 2 ? `Choose the ${cell.id} one` : `Choose option ${position + 1}`;
  if (count > 2) cell.dataset.key = KEYS[position];
  button.disabled = true;
  cell.append(...new Set([frame, button]));
  return { cell, button };
}

// The positions of the picks. One counts at once; several can be taken back until they are confirmed.
function choose(options, wanted) {
  return new Promise((resolve) => {
    let picks = [];
    function toggle(position) {
      if (wanted === 1) return resolve([position]);
      picks = picks.includes(position) ? picks.filter((p) => p !== position) : [...picks, position].slice(0, wanted);
      options.forEach(({ cell, button }, at) => {
        button.ariaPressed = picks.includes(at);
        if (picks.includes(at)) cell.dataset.rank = ORDINALS[picks.indexOf(at)] ?? `${picks.indexOf(at) + 1}th`;
        else delete cell.dataset.rank;
      });
      $("confirm").disabled = picks.length < wanted;
      if (picks.length === wanted) $("confirm").focus();
    }
    options.forEach(({ button }, at) => Object.assign(button, { disabled: false, onclick: () => toggle(at) }));
    $("confirm").onclick = () => resolve(picks);
    document.onkeydown = (event) => {
      const keys = options.length === 2 ? ["ArrowLeft", "ArrowRight"] : KEYS.slice(0, options.length);
      const position = keys.findIndex((key) => key.toLowerCase() === event.key.toLowerCase());
      const modified = event.altKey || event.ctrlKey || event.metaKey;
      if (position >= 0 && !event.repeat && !modified && !(event.target instanceof HTMLMediaElement)) toggle(position);
    };
  }).finally(() => { document.onkeydown = null; });
}

async function ask(question, study) {
  const [, head, ...contents] = await Promise.all(
    [sleep(BLANK_MS), question.head && load(question.head), ...question.options.map(load)]);
  $("head").hidden = !head;
  $("head").replaceChildren(head ?? "");
  const options = contents.map((content, position) => option(content, position, contents.length));
  $("options").replaceChildren(...options.map(({ cell }) => cell));
  $("confirm").disabled = true;
  [$("message").hidden, $("question").hidden] = [true, false];
  $("question").dataset.id = question.id;
  await new Promise(requestAnimationFrame);
  const shownAt = performance.now();
  if (study.min_view_seconds) await sleep(1000 * study.min_view_seconds);
  const choice = await choose(options, study.picks);
  const responseTime = (performance.now() - shownAt) / 1000;
  $("question").hidden = true;
  for (const media of [head, ...contents]) {
    media?.pause?.();
    if (media?.src) URL.revokeObjectURL(media.src);
  }
  return { participant, question: question.id, choice, response_time: responseTime };
}

// Many options go in rows: at most two on a wide screen, and of three or four on a narrow one.
function layOut({ question, options, picks, prompt }) {
  const columns = { wide: options <= 5 ? options : Math.ceil(options / 2), narrow: options === 4 ? 2 : options <= 9 ? 3 : 4 };
  for (const [screen, count] of Object.entries(columns)) {
    $("question").style.setProperty(`--${screen}-columns`, count);
    $("question").style.setProperty(`--${screen}-rows`, Math.ceil(options / count) + (question === "pick"));
  }
  $("question").className = options > 2 ? `${question} menu` : question;
  $("prompt").textContent = prompt;
  $("confirming").hidden = picks === 1;
  $("keys").textContent = (options === 2 ? "Click, or press ← or →" : "Click, or press the key in an option's corner") +
    (picks > 1 ? ". Do so again to take a pick back. Enter confirms." : "");
}

function showProgress({ answered, total, question }, study) {
  $("progress").hidden = false;
  Object.assign($("bar"), { max: total, value: answered });
  $("count").textContent = question.practice
    ? `Practice ${answered + 1} of ${study.practice}`
    : `${answered - study.practice + 1} of ${total - study.practice}`;
}

function finish({ status, completion_code: code, redirect }) {
  $("progress").hidden = true;
  if (status === "closed") return say("This study is closed", "It has all the answers it needs. Thank you for coming.");
  say("Thank you", `All your answers are saved.${code ? " Your completion code is:" : ""}`);
  Object.assign($("code"), { hidden: !code, textContent: code ?? "" });
  if (redirect) {
    Object.assign($("onward"), { hidden: false, href: redirect });
    setTimeout(() => location.assign(redirect), REDIRECT_MS);
  }
}

async function main() {
  const study = await api("study");
  document.title = study.title;
  layOut(study);
  const unsent = stored.get(`unsent:${participant}`);
  let turn = await (unsent ? send(unsent) : next());
  let instructed = turn.answered > 0;
  while (turn.status !== "done" && turn.status !== "closed") {
    if (turn.status === "consent") {
      await say("Consent", study.consent, "I agree");
      turn = await next(true);
    } else if (!instructed) {
      await say(study.title, study.instructions, "Start");
      [instructed, turn] = [true, await next()];
    } else if (turn.status === "wait") {
      await sleep(250);
      turn = await next();
      if (turn.status === "wait") say("One moment", "Your next question is on its way.");
    } else {
      showProgress(turn, study);
      if (turn.take_break) await say("Take a break", "Rest for as long as you like.", "Continue");
      if (study.practice && turn.answered === study.practice) await say("Practice is over", "From here on your answers count.", "Continue");
      turn = await send(await ask(turn.question, study));
    }
  }
  finish(turn);
}

// A held Enter or space bar would otherwise press each new button.
addEventListener("keydown", (event) => event.repeat && ["Enter", " "].includes(event.key) && event.preventDefault(), true);
main().catch((error) => say("Something went wrong",
  `${error instanceof Refused ? `The study refused this page's request (${error.message}); check its address.` : error.message}\n` +
  "Your answers so far are saved. Reload the page to try again."));
