// The participant's requests. Each is tried until the server gives a final reply.
"use strict";

const API_MS = 10_000;
const FILE_MS = 600_000;
const SIGNS_OF_LIFE = ["pointermove", "pointerdown", "keydown", "scroll", "timeupdate"];
const FORGOTTEN_MS = 30 * 60_000; // with no sign of life, after which an open page gives up its place
const [CONFLICT, ANOTHER_STUDY] = [409, 412];
const unshowable = new Set(); // the items that this page has failed to show
let study; // as /api/study describes it
let requestedAt = 0;

class Refused extends Error {
  constructor(status) {
    super(`The study refused this page's request (${status}).`);
    this.status = status;
  }
}

// The key under which the browser keeps something of this participant in this study.
const ownKey = (name) => `${name}:${study.id}:${participant}`;

async function request(ms, url, options) {
  let withdraw = () => {};
  for (let pause = 300; ; pause = Math.min(2 * pause, 3000)) {
    const reply = await fetchWithin(ms, url, options).catch(() => null);
    if (reply && reply.status < 500 && reply.status !== 429) {
      withdraw();
      if (reply.ok) return reply.content;
      throw new Refused(reply.status);
    }
    withdraw = notify("Reconnecting… Your answers are safe; please keep this page open.");
    await sleep(pause * (0.75 + Math.random() / 2)); // so that after a restart, not all come back at once
  }
}

const download = (url) => request(FILE_MS, url);

const posting = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify({ participant, study: study.id, cannot_show: [...unshowable], ...body }),
});

async function api(route, body) {
  requestedAt = performance.now();
  return JSON.parse(await (await request(API_MS, `api/${route}`, body && posting(body))).text());
}

// Only a press of a button gives `consent` or `start`, and without those the server stores nothing of a stranger.
function next(steps = {}) {
  const fields = Object.fromEntries(study.fields.map((name) => [name, field(name) ?? ""]));
  return api("next", { fields, start: false, ...steps });
}

// A restart may have turned undo off.
const undo = ({ answered }) => api("undo", { answered }).catch(() => next());

// The answer is kept until its study has had it, so that a reload sends it again. Twice is safe.
async function send(answer) {
  stored.set(ownKey("unsent"), answer);
  try {
    const turn = await api("answer", answer);
    stored.remove(ownKey("unsent"));
    return turn;
  } catch (error) {
    if (error.status !== ANOTHER_STUDY) stored.remove(ownKey("unsent"));
    throw error;
  }
}

// Tells the server that the page is open, whenever it has heard nothing for a while. Returns a function that ends that.
function keepThePlace() {
  const ms = 1000 * Math.min(study.abandon_seconds / 4, 30);
  let aliveAt = performance.now();
  for (const type of SIGNS_OF_LIFE) addEventListener(type, () => { aliveAt = performance.now(); }, true);
  const timer = setInterval(() => {
    const now = performance.now();
    if (now - requestedAt >= ms && now - aliveAt < FORGOTTEN_MS) fetchWithin(API_MS, "api/stay", posting({})).catch(() => {});
  }, ms);
  return () => clearInterval(timer);
}
