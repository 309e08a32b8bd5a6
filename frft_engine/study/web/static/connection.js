// The participant's requests. Each is tried until the server gives a final reply.
"use strict";

const API_MS = 10_000;
const FILE_MS = 600_000;
const UNSENT = `unsent:${participant}`;
const unshowable = new Set(); // the items that this page has failed to show

class Refused extends Error {
  constructor(status) {
    super(`The study refused this page's request (${status}).`);
    this.status = status;
  }
}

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

async function api(route, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ participant, cannot_show: [...unshowable], ...body }),
  };
  return JSON.parse(await (await request(API_MS, `api/${route}`, options)).text());
}

// Only a press of a button gives `consent` or `start`, and without those the server stores nothing of a stranger.
function next(study, steps = {}) {
  const fields = Object.fromEntries(study.fields.map((name) => [name, field(name) ?? ""]));
  return api("next", { fields, start: false, ...steps });
}

// The answer is kept until the server has it, so that a reload sends it again. Twice is safe.
async function send(answer) {
  stored.set(UNSENT, answer);
  try {
    return await api("answer", answer);
  } finally {
    stored.remove(UNSENT);
  }
}
