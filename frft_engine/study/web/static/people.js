// The dashboard's participants. A refresh changes cells, and never moves or replaces a row.
"use strict";

const MOST_ROWS = 2000;
const OUTCOMES = { finished: "finished", screened_out: "screened out", unfinished: "left", imported: "earlier answers", erased: "kept for sorts" };
const outcomeOf = (p) => (p.outcome === "unfinished" && p.under_way ? "under way" : OUTCOMES[p.outcome]);
const wasRecruited = ({ payment }) => payment !== null;
const shortTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

// As `table` takes them. Those that decide a payment come first, to be in view; the rest are the report's.
function peopleColumns({ participants, options, quota, checks }) {
  const concerns = (p) => p.concerns.join("; ");
  const deciding = [
    ["Participant", (p) => directed(p.participant), false, (p) => p.participant],
    ["Payment", (p) => html("strong", { class: p.payment }, p.payment), false, (p) => p.payment],
    ["Outcome", outcomeOf, false, outcomeOf],
    ["Progress", (p) => (wasRecruited(p) ? `${count(p.towards_quota)} of ${count(quota)}` : ""), true, (p) => p.towards_quota],
    (checks > 0 || participants.some((p) => p.checks)) && ["Failed checks", (p) => `${p.failed_checks} of ${p.checks}`, true, (p) => p.failed_checks],
    ["Last answer", (p) => (p.last_answer ? shortTime.format(new Date(p.last_answer)) : "–"), false, (p) => p.last_answer],
    ["Concerns", (p) => html("span", { class: "concerns", title: concerns(p) }, concerns(p)), false, (p) => -p.concerns.length],
  ].filter(Boolean);
  const taken = new Set(["Flags", ...deciding.map(([title]) => title)]);
  const habits = (participants.some((p) => p.noise != null) ? ["Noise", "Lapse", "Lean"] : []).map((title) => {
    const value = (p) => p[title.toLowerCase()];
    return [title, (p) => value(p)?.toFixed(2).replace("-0.00", "0.00") ?? "–", true, value];
  });
  return [...deciding, ...participantColumns(participants, options).filter(([title]) => !taken.has(title)), ...habits];
}

class PeopleTable {
  #rows = new Map(); // by participant, in the order shown
  #columns = [];
  #sortedBy = {};
  #head = html("tr");
  #body = html("tbody");

  // `actions` gives a row's buttons, from a function that returns its person as they are by then.
  constructor(element, search, tally, actions) {
    Object.assign(this, { search, tally, actions });
    element.append(html("div", { class: "scroll", tabindex: 0 }, html("table", {}, html("thead", {}, this.#head), this.#body)));
    search.addEventListener("input", () => this.#filter());
  }

  show(figures) {
    const { participants } = figures;
    this.#showHead(peopleColumns(figures));
    const present = new Set(participants.map((p) => p.participant));
    for (const [name, row] of this.#rows) {
      if (!present.has(name) && this.#rows.delete(name)) row.node.remove();
    }
    for (const person of participants) this.#showRow(person);
    this.#filter(true);
  }

  #showHead(columns) {
    const titles = (each) => each.map(([title]) => title).join();
    const isSame = titles(columns) === titles(this.#columns);
    this.#columns = columns;
    if (isSame) return;
    const old = new Map([...this.#head.children].map((cell) => [cell.textContent, cell]));
    const cells = columns.map(([title, , isNumber]) => old.get(title) ??
      html("th", { class: isNumber && "number", "data-title": title }, html("button", { onclick: () => this.#sort(title) }, title)));
    const focused = document.activeElement;
    this.#head.replaceChildren(...cells, html("th", {}, "Actions"));
    if (this.#head.contains(focused)) focused.focus({ preventScroll: true });
  }

  #showRow(person) {
    if (!this.#rows.has(person.participant)) {
      const row = { node: html("tr") };
      row.buttons = this.actions(() => row.person);
      row.node.append(html("td", {}, person.outcome !== "erased" && row.buttons));
      this.#rows.set(person.participant, row);
    }
    const row = this.#rows.get(person.participant);
    const content = JSON.stringify([person, this.#head.textContent]);
    if (content === row.content) return;
    Object.assign(row, { person, content });
    row.node.className = participantClass(person) || "";
    row.buttons[0].textContent = person.excluded ? "Include" : "Exclude";
    while (row.node.children.length > 1) row.node.firstChild.remove();
    row.node.prepend(...this.#columns.map(([title, cell, isNumber]) => html("td", { class: isNumber && "number", "data-title": title }, cell(person))));
  }

  // Sorts by the current values. The order then holds until the next click, and newcomers go last.
  #sort(title) {
    const sign = this.#sortedBy.title === title ? -this.#sortedBy.sign : 1;
    const [, , , value] = this.#columns.find(([each]) => each === title);
    this.#sortedBy = { title, sign };
    this.#rows = new Map([...this.#rows].sort(([, a], [, b]) => compare(value(a.person), value(b.person), sign)));
    for (const cell of this.#head.children) {
      if (cell.textContent === title) cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      else cell.removeAttribute("aria-sort");
    }
    this.#filter();
  }

  // With `onlyAdds`, the rows on show stay, and one that has come to match goes last.
  #filter(onlyAdds = false) {
    const wanted = this.search.value.trim().toLowerCase();
    const matches = ({ person: p }) =>
      [p.participant, p.payment, outcomeOf(p), p.standing, ...p.concerns, ...Object.values(p.fields)].join("\n").toLowerCase().includes(wanted);
    if (!onlyAdds) this.#body.replaceChildren();
    const missing = [...this.#rows.values()].filter((row) => !row.node.isConnected && matches(row));
    this.#body.append(...missing.slice(0, MOST_ROWS - this.#body.rows.length).map(({ node }) => node));
    const [shown, all] = [this.#body.rows.length, this.#rows.size];
    this.tally.textContent = shown === all ? `${count(all)} in all` : `${count(shown)} of ${count(all)} shown`;
  }
}
