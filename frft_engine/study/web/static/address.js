// What the page's address says of the participant, and what their browser remembers.
"use strict";

const ID_FIELDS = ["PROLIFIC_PID", "workerId", "participant"];
const MTURK_SITES = /^https:\/\/(www|workersandbox)\.mturk\.com(?=\/?$)/;

// Null if the address has no such field, in any letter case.
function field(name) {
  const found = [...new URLSearchParams(location.search)].find(([key]) => key.toLowerCase() === name.toLowerCase());
  return found ? found[1].trim() : null;
}

// Browsers may forbid storage, in frames for one. The page then lasts until a reload.
const stored = {
  get(key) { try { return JSON.parse(localStorage.getItem(`frft:${location.pathname}:${key}`)); } catch { return null; } },
  set(key, value) { try { localStorage.setItem(`frft:${location.pathname}:${key}`, JSON.stringify(value)); } catch {} },
  remove(key) { try { localStorage.removeItem(`frft:${location.pathname}:${key}`); } catch {} },
};

const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(12)), (b) => b.toString(16).padStart(2, "0")).join("");

// An id that is there but empty stays so, for the server to refuse: nobody could be paid for a made-up one.
const givenIds = ID_FIELDS.map(field).filter((id) => id !== null);
const participant = givenIds.find(Boolean) ?? givenIds[0] ?? stored.get("id") ?? randomId();

function rememberId() {
  if (!givenIds.length) stored.set("id", participant);
}

const isMturkPreview = field("assignmentId") === "ASSIGNMENT_ID_NOT_AVAILABLE";

// In MTurk's frame, a HIT counts as done only once this form is sent. Null anywhere else.
function mturkForm(code) {
  const site = field("turkSubmitTo")?.match(MTURK_SITES)?.[0];
  if (!site || !field("assignmentId")) return null;
  // MTurk wants a field besides the assignment's id.
  const values = Object.entries({ assignmentId: field("assignmentId"), code: code ?? "" });
  return html("form", { method: "post", action: `${site}/mturk/externalSubmit` },
    values.map(([name, value]) => html("input", { type: "hidden", name, value })),
    html("button", {}, "Submit the HIT"));
}
