// Who the participant is: by the page's address, or by an id that their browser remembers.
"use strict";

const ID_FIELDS = ["PROLIFIC_PID", "participant"];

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

// An empty id in the address is sent as it is, for the server to refuse: nobody could be paid under a made-up one.
const givenIds = ID_FIELDS.map(field).filter((id) => id !== null);
const idIsMadeUp = givenIds.length === 0;
let participant = givenIds.find(Boolean) ?? givenIds[0] ?? stored.get("id") ?? randomId();

// Call this as they first agree or start. If another tab has done so meanwhile, this one takes its id.
function settleId() {
  if (!idIsMadeUp) return;
  participant = stored.get("id") ?? participant;
  stored.set("id", participant);
}

// For the next person at a shared computer. It never resolves.
function startAnew() {
  stored.remove("id");
  location.reload();
  return new Promise(() => {});
}
