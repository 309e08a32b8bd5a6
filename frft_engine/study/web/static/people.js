// The dashboard's participants. A refresh changes cells, and never moves or replaces a row.
"use strict";

const MOST_ROWS = 2000;
const OUTCOMES = { finished: "finished", screened_out: "screened out", unfinished: "", imported: "earlier answers", erased: "kept for sorts" };
const wasRecruited = ({ outcome }) => outcome !== "imported" && outcome !== "erased";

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

  show({ participants, options, quota }) {
    const columns = participantColumns(participants, options);
    columns.splice(columns.findIndex(([title]) => title === "Answers"), 0,
      ["Progress", (p) => (wasRecruited(p) ? `${count(p.towards_quota)} of ${count(quota)}` : ""), true, (p) => p.towards_quota],
      ["Outcome", (p) => OUTCOMES[p.outcome], false, (p) => p.outcome]);
    for (const habit of participants.some((p) => p.noise != null) ? ["Noise", "Lapse", "Lean"] : []) {
      const value = (p) => p[habit.toLowerCase()];
      columns.push([habit, (p) => value(p)?.toFixed(2).replace("-0.00", "0.00") ?? "–", true, value]);
    }
    this.#showHead(columns);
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
      html("th", { class: isNumber && "number" }, html("button", { onclick: () => this.#sort(title) }, title)));
    const focused = document.activeElement;
    this.#head.replaceChildren(...cells, html("th"));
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
    row.node.prepend(...this.#columns.map(([, cell, isNumber]) => html("td", { class: isNumber && "number" }, cell(person))));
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
      [p.participant, OUTCOMES[p.outcome], p.standing, ...flagsOf(p), ...Object.values(p.fields)].join("\n").toLowerCase().includes(wanted);
    if (!onlyAdds) this.#body.replaceChildren();
    const missing = [...this.#rows.values()].filter((row) => !row.node.isConnected && matches(row));
    this.#body.append(...missing.slice(0, MOST_ROWS - this.#body.rows.length).map(({ node }) => node));
    const [shown, all] = [this.#body.rows.length, this.#rows.size];
    this.tally.textContent = shown === all ? `${count(all)} in all` : `${count(shown)} of ${count(all)} shown`;
  }
}
