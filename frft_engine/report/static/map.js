// The map to explore: what is chosen, searched for and in view, and the controls that change that.
"use strict";

const MOST_RINGS = 40;
const PICK_PIXELS = 16;
const NEIGHBOUR_PIXELS = { tooClose: 36, wanted: 90 };
const LEAST_WIDTH = { screen: 260, paper: 760 }; // so that a phone prints a whole sheet's worth
const GOLDEN = (Math.sqrt(5) - 1) / 2;

class MapView {
  #items = [];
  #points = new Map(); // by name, from left to right
  #turns = []; // the points in the order in which they get room
  #shares = [];
  #axes = [0, 1];
  #view = null;
  #groups = null; // the names of two, if each item has a second position `to`
  #colourings = [];
  #colouring = null;
  #chosen = null; // a name, like those found: the dashboard replaces the items
  #found = [];
  #shown = { labels: true, pictures: true, uncertainty: true };
  #thumbnails = new Map();
  #drawn = null; // the spots and pictures on screen
  #due = false;
  #leastWidth = LEAST_WIDTH.screen;

  #search = html("input", {
    type: "search", placeholder: "Find an item", "aria-label": "Find an item on the map",
    oninput: () => this.#find(), onkeydown: (event) => event.key === "Enter" && this.#step(event.shiftKey ? -1 : 1),
  });
  #options = html("span", { class: "options" });
  #canvas = html("div", { class: "map", tabindex: 0, role: "application", "aria-label": "Map of the items", "aria-describedby": "map-help" });
  #details = html("p", { class: "details", role: "status" });
  #caption = html("p", { class: "quiet" });

  constructor(root, { groups = null, axes = [0, 1] } = {}) {
    [this.#groups, this.#axes, this.#shown.uncertainty] = [groups, [...axes], !groups];
    this.#canvas.classList.toggle("two", groups != null);
    const button = (text, label, onclick) => html("button", { "aria-label": label, title: label, onclick }, text);
    const map = {
      pixelOf: (event) => this.#pixelOf(event),
      move: (...motion) => this.#look(this.#frame.moved(...motion)),
      pan: (right, down) => map.move(1, { x: right, y: down }, { x: 0, y: 0 }),
      reset: () => this.#look(null),
      step: (by) => this.#step(by),
      pick: (pixel) => this.#pick(pixel),
      clear: () => { this.#search.value = ""; this.#find(); },
      search: () => this.#search.select(),
    };
    root.replaceChildren(
      html("div", { class: "controls" },
        html("span", { class: "group find" }, this.#search,
          button("‹", "Previous item", () => map.step(-1)), button("›", "Next item", () => map.step(1))),
        html("span", { class: "group" },
          button("+", "Zoom in", () => map.move(ZOOM_STEP)), button("−", "Zoom out", () => map.move(1 / ZOOM_STEP)),
          button("Reset", "Reset the view", map.reset)),
        html("span", { class: "group" }, saveButtons(this.#canvas, groups ? "comparison" : "map")),
        this.#options),
      this.#canvas, this.#details, this.#caption,
      html("p", { class: "quiet on-screen", id: "map-help" },
        "Click an item for its nearest neighbours. Drag to pan and Ctrl-scroll to zoom, or use two fingers. " +
        "Keys on the map: arrows pan, + and − zoom, 0 resets, n and p step through the items, / finds, Esc clears."));
    listenForGestures(this.#canvas, map);
    let width = this.#canvas.clientWidth;
    new ResizeObserver(() => {
      if (width !== this.#canvas.clientWidth) this.#drawSoon();
      width = this.#canvas.clientWidth;
    }).observe(this.#canvas);
    addEventListener("beforeprint", () => {
      this.#leastWidth = LEAST_WIDTH.paper;
      if (this.#drawn) this.#draw();
      this.#canvas.querySelectorAll(".main-svg").forEach(makeScalable);
    });
    addEventListener("afterprint", () => { this.#leastWidth = LEAST_WIDTH.screen; this.#drawSoon(); });
  }

  // Keeps the view, the search and the chosen item. colourings: {attribute, keys, of_items}.
  show(items, colourings = []) {
    const offered = (list) => [list[0]?.position.length, list.some((item) => item.image)].join();
    const changed = offered(items) !== offered(this.#items);
    [this.#items, this.#colourings, this.#colouring] = [items, colourings, colourings[0]];
    if (changed && this.#groups) this.#shown.labels = items.length <= FEW; // more would hide the moves
    this.#shares = spreadShares(items);
    if (Math.max(...this.#axes) >= Math.max(this.#shares.length, 2)) this.#axes = [0, 1];
    if (changed) this.#showOptions();
    this.#project();
    this.#match();
    this.#describe();
    this.#draw();
  }

  get #frame() {
    return new Frame(this.#turns, this.#width, this.#view, LABEL.legendLine * this.#legend.length);
  }

  get #width() {
    return Math.max(this.#canvas.clientWidth, this.#leastWidth);
  }

  get #legend() {
    const ofGroups = this.#groups?.map((label, k) => ({ label, colour: GROUP_LOOKS[k].colour, mark: "●◆"[k] }));
    return legendLines(this.#colouring?.attribute, ofGroups ?? this.#colouring?.keys ?? [], this.#width - MARGIN.l);
  }

  #project() {
    this.#points = new Map(project(this.#items, this.#axes).map((point) => [point.item.item, point]));
    // Take items in a fixed, scattered order: neighbours in the list are often neighbours on the map.
    this.#turns = this.#items.map((item, k) => [item.moved ? k - this.#items.length : (k * GOLDEN) % 1, this.#points.get(item.item)])
      .sort((a, b) => a[0] - b[0]).map(([, point]) => point);
  }

  #showOptions() {
    const menus = [0, 1].map((which) => html("select", {
      onchange: (event) => {
        const axis = Number(event.target.value);
        if (axis === this.#axes[1 - which]) this.#axes.reverse();
        this.#axes[which] = axis;
        menus[1 - which].value = this.#axes[1 - which];
        this.#project();
        this.#look(null);
      },
    }, this.#shares.map((_, k) => html("option", { value: k, selected: k === this.#axes[which] }, `axis ${k + 1}`))));
    const toggle = (key) => html("label", {}, html("input", {
      type: "checkbox", checked: this.#shown[key],
      onchange: (event) => { this.#shown[key] = event.target.checked; this.#drawSoon(); },
    }), ` ${key}`);
    const colours = html("select", {
      onchange: (event) => { this.#colouring = this.#colourings[event.target.selectedIndex]; this.#drawSoon(); },
    }, [...this.#colourings.map(({ attribute }) => shortened(attribute, LABEL.longestUnderPicture)), "nothing"].map((name) => html("option", {}, name)));
    this.#options.replaceChildren();
    fill(this.#options, {}, [
      this.#shares.length > 2 && [html("label", {}, "across ", menus[0]), html("label", {}, "up ", menus[1])],
      toggle("labels"), this.#items.some((item) => item.image) && toggle("pictures"), !this.#groups && toggle("uncertainty"),
      this.#colourings.length > 0 && html("label", {}, "colour by ", colours),
    ]);
  }

  #look(view) {
    this.#view = view;
    this.#drawSoon();
  }

  #pixelOf({ clientX, clientY }) {
    const [corner, { margin }] = [this.#canvas.getBoundingClientRect(), this.#drawn.frame];
    return { x: clientX - corner.left - margin.l, y: clientY - corner.top - margin.t };
  }

  #match() {
    const query = this.#search.value;
    this.#found = query.trim() ? searched(this.#items, query).map((item) => item.item) : [];
  }

  #find() {
    this.#match();
    this.#visit(this.#found[0]);
  }

  // Steps through what the search found, or else through all items from left to right.
  #step(by) {
    const names = this.#found.length ? this.#found : [...this.#points.keys()];
    const now = names.indexOf(this.#chosen);
    const next = now < 0 ? Math.min(by, 0) : (now + by) % names.length;
    this.#visit(names.at(next));
  }

  #pick(pixel) {
    const { spots, pictures, labels } = this.#drawn;
    const distance = (spot) => Math.hypot(spot.x - pixel.x, spot.y - pixel.y);
    const hit = [...pictures, ...labels].find((box) => overlap(box, { ...pixel, width: 0, height: 0 }));
    const [nearest] = spots.filter((spot) => distance(spot) < PICK_PIXELS).sort((a, b) => distance(a) - distance(b));
    this.#choose((hit?.spot ?? nearest)?.item.item);
  }

  #choose(name) {
    this.#chosen = name;
    this.#describe();
    this.#drawSoon();
  }

  // Chooses an item and brings it into view, close enough to tell it from its neighbours.
  #visit(name) {
    this.#choose(name);
    const point = this.#points.get(name);
    if (!point) return;
    const frame = this.#frame;
    const at = frame.toPixels(point.at);
    const reach = Math.max(0, ...point.item.neighbours
      .map((other) => frame.toPixels(this.#points.get(other).at))
      .map(({ x, y }) => Math.hypot(x - at.x, frame.flat ? 0 : y - at.y)));
    const huddled = reach > 0 && reach < NEIGHBOUR_PIXELS.tooClose;
    if (huddled) this.#look(frame.moved(NEIGHBOUR_PIXELS.wanted / reach, at, frame.middle));
    else if (!frame.holds(at, PICTURE.smallest / 2)) this.#look(frame.moved(1, at, frame.middle));
  }

  #describe() {
    const item = this.#points.get(this.#chosen)?.item;
    const place = this.#found.indexOf(this.#chosen) + 1;
    const neighbour = (name) => html("button", {
      class: "chip", onclick: () => { this.#canvas.focus({ preventScroll: true }); this.#visit(name); },
    }, name);
    this.#details.replaceChildren();
    fill(this.#details, {}, item ? [
      place > 0 && this.#found.length > 1 && `${count(place)} of ${count(this.#found.length)} found: `,
      html("strong", {}, directed(item.item)),
      this.#groups ? `, shift ${item.shift.toFixed(2)}, p ${item.p}. Nearest in the first map: `
        : `, in ${count(item.answers)} answer${item.answers === 1 ? "" : "s"}, uncertainty ${item.uncertainty.toPrecision(2)}. Nearest: `,
      item.neighbours.map(neighbour),
    ] : [this.#search.value.trim() && !this.#found.length ? `No item's name holds “${this.#search.value}”.` : null]);
  }

  // The dashboard's pictures are the study's own files, which plotly would inline at full size.
  #pictureOf({ image }) {
    if (image.startsWith("data:")) return image;
    if (!this.#thumbnails.has(image)) {
      this.#thumbnails.set(image, null);
      pngThumbnail(image).then((url) => { this.#thumbnails.set(image, url); this.#drawSoon(); }, () => {});
    }
    return this.#thumbnails.get(image);
  }

  #drawSoon() {
    if (this.#due || !this.#items.length) return;
    this.#due = true;
    requestAnimationFrame(() => { this.#due = false; this.#draw(); });
  }

  #draw() {
    const frame = this.#frame;
    const all = new Map(this.#turns.map((point) => [point.item.item, { ...point, ...frame.toPixels(point.at), end: point.to && frame.toPixels(point.to) }]));
    this.#colouring?.of_items.forEach((key, k) => { all.get(this.#items[k].item).colour = this.#colouring.keys[key].colour; });
    for (const spot of [...all.values()].slice(0, MOST_RINGS)) spot.pressing = spot.item.moved;
    const chosen = all.get(this.#chosen);
    const near = chosen?.item.neighbours.map((name) => all.get(name)) ?? [];
    const found = this.#found.slice(0, MOST_RINGS).map((name) => all.get(name));
    for (const spot of chosen ? [chosen, ...near] : []) spot.pressing = true;
    for (const spot of found) spot.ringed = true;
    const spots = [...new Set([chosen, ...near, ...found, ...all.values()])].filter((spot) => spot && frame.holds(spot));
    const arranged = arrange(spots, frame, this.#shown);
    const [traces, layout] = mapScene({
      frame, spots, chosen, near, found, arranged, legend: this.#legend,
      axes: this.#axes, shares: this.#shares, shown: this.#shown, pictureOf: (item) => this.#pictureOf(item),
    });
    plot(this.#canvas, traces, layout, { responsive: false, doubleClick: false, showAxisDragHandles: false });
    if (!this.#drawn) this.#canvas.on("plotly_relayout", () => this.#followDrag());
    this.#drawn = { frame, spots, ...arranged };
    this.#caption.textContent = this.#captionOf(frame, spots.length, arranged);
  }

  // With Shift, plotly zooms to a box of any shape; the next drawing makes the scales equal again.
  #followDrag() {
    const { frame } = this.#drawn;
    const [[left, right], [low, high]] = [this.#canvas.layout.xaxis.range, this.#canvas.layout.yaxis.range];
    const [a, b] = [frame.toPixels([left, high]), frame.toPixels([right, low])];
    const factor = Math.min(frame.width / (b.x - a.x), frame.flat ? Infinity : frame.height / (b.y - a.y));
    this.#look(frame.moved(factor, { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, frame.middle));
  }

  #captionOf(frame, inView, { pictures, named: { size: named } }) {
    return [
      this.#groups
        ? "Each group's own map, turned and scaled onto the other. Noise alone shifts every item, as the grey lines show. " +
          "Only an arrow marks an item that the test found to have moved."
        : "Items that are judged alike lie close together.",
      frame.flat && "Only left to right counts; the rows make room.",
      this.#shown.uncertainty && "Shading reaches two standard deviations.",
      pictures.some((picture) => picture.moved) && "Pictures that would overlap stand aside, on a line from their place.",
      inView < this.#items.length && `${count(inView)} of ${count(this.#items.length)} items are in view.`,
      named > 0 && named < inView && `There is room for ${count(named)} of ${count(inView)}; the rest are dots until you zoom in.`,
    ].filter(Boolean).join(" ");
  }
}
