// The owner's requests, and the banner that says when the server is down or has restarted.
"use strict";

const [FIGURES_MS, WORK_MS] = [15_000, 3_600_000];
const token = new URLSearchParams(location.search).get("token");
const withToken = (path) => `${path}?token=${encodeURIComponent(token)}`;

const DOWN = "The server is down, or cannot be reached, so what you see here is out of date. Every answer that it took is saved. " +
  "Start frft serve again with the same command, and open the new dashboard address that it prints.";
const RESTARTED = "The server has restarted, so what you see here is out of date. The study goes on, and nothing is lost. " +
  "Open the new dashboard address that frft serve printed.";

class OutOfTouch extends Error {}

function warn(text) {
  byId("banner").textContent = text;
  document.body.classList.toggle("stale", text === DOWN || text === RESTARTED);
}

// The reply's content as a blob.
async function ownerFile(route, body, ms = WORK_MS) {
  const reply = await fetchWithin(ms, `owner/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => null);
  if (reply?.ok) return reply.content;
  const isOurs = reply?.content.type === "application/json"; // or a proxy has answered in the server's place
  if (!isOurs && reply?.status !== 500) throw new OutOfTouch(DOWN);
  if (reply.status === 403) throw new OutOfTouch(RESTARTED);
  throw new Error(isOurs ? JSON.parse(await reply.content.text()).detail : "the server met a fault; see its console");
}

const owner = async (...request) => JSON.parse(await (await ownerFile(...request)).text());

function complain(error) {
  if (error instanceof OutOfTouch) warn(error.message);
  else alert(`That did not work: ${error.message}`);
}

// The second half of a double click would undo the first.
const action = (label, work) => html("button", { onclick: (event) => event.detail < 2 && work().catch(complain) }, label);

// Only if it is new, so that a refresh takes neither the focus nor a selection away.
function update(node, ...children) {
  const fresh = html("div", {}, ...children);
  if (fresh.innerHTML !== node.innerHTML) node.replaceChildren(...fresh.childNodes);
}
