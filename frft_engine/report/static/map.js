// The map of items. `mapView` returns its element, and a function that draws new items into it.

function mapView() {
  const MOST_LABELS = 400;
  const view = { axes: [0, 1], labels: true, pictures: true, uncertainty: true, chosen: null };
  const root = html("div");
  const [controls, canvas, caption] = ["controls", null, "quiet"].map((c) => html("div", { class: c }));
  let items = [];
  root.append(controls, canvas, caption);

  function drawControls() {
    const dim = items[0].position.length;
    const change = (apply) => (event) => { apply(event.target); draw(); };
    const axisMenu = (name, which) => html("label", {}, `${name} `,
      html("select", { onchange: change((menu) => { view.axes[which] = Number(menu.value); }) },
        items[0].position.map((_, k) =>
          html("option", { value: k, selected: k === view.axes[which] }, `axis ${k + 1}`))));
    const toggle = (key) => html("label", {}, html("input", {
      type: "checkbox", checked: view[key], onchange: change((box) => { view[key] = box.checked; }),
    }), ` ${key}`);
    fill(controls, {}, [
      dim > 2 && [axisMenu("across", 0), axisMenu("up", 1)],
      toggle("labels"), items.some((item) => item.image) && toggle("pictures"), toggle("uncertainty"),
    ]);
  }

  function place(width) {
    const [i, j] = view.axes;
    const flat = items[0].position.length === 1;
    const order = [...items].sort((a, b) => a.position[0] - b.position[0]);
    const row = new Map(order.map((item, rank) => [item, rank % 12]));
    const [[x0, x1], [y0, y1]] = [i, flat ? i : j].map((k) => extent(items.map((item) => item.position[k])));
    const margin = Math.min(60, width / 10);
    const scale = Math.min((width - 2 * margin) / (x1 - x0 || 1), flat ? Infinity : 520 / (y1 - y0 || 1));
    const height = flat ? 400 : Math.max(240, (y1 - y0) * scale + 80);
    const spots = new Map(items.map((item) => {
      const c = item.covariance;
      return [item.item, {
        item,
        x: width / 2 + (item.position[i] - (x0 + x1) / 2) * scale,
        y: flat ? 35 + 30 * row.get(item) : height / 2 - (item.position[j] - (y0 + y1) / 2) * scale,
        spread: (flat ? [c[0][0], 0, 0] : [c[i][i], c[i][j], c[j][j]]).map((v) => v * scale * scale),
      }];
    }));
    return { height, spots, flat };
  }

  function ellipse({ x, y, spread: [a, b, c] }) {
    const [middle, half] = [(a + c) / 2, Math.hypot((a - c) / 2, b)];
    const radius = (variance) => Math.max(2 * Math.sqrt(Math.max(variance, 0)), 3);
    const turn = (-90 / Math.PI) * Math.atan2(2 * b, a - c);
    return svg("ellipse", {
      class: "band", rx: radius(middle + half), ry: radius(middle - half),
      transform: `translate(${x} ${y}) rotate(${turn})`,
    });
  }

  // Each label takes the first free spot around its item, or stays hidden.
  function labeller(width, spots) {
    const taken = spots.size > MOST_LABELS ? [] : [...spots.values()].map(({ x, y }) => [x - 3, y - 3, x + 3, y + 3]);
    let placed = 0;
    return ({ item, x, y }, reach, forced) => {
      if (placed >= MOST_LABELS && !forced) return null;
      const name = item.item.length > 26 ? `${item.item.slice(0, 25)}…` : item.item;
      const w = 7 * name.length;
      const boxes = [[reach, -6], [-reach - w, -6], [-w / 2, -reach - 12], [-w / 2, reach]]
        .map(([dx, dy]) => [x + dx, y + dy, x + dx + w, y + dy + 12])
        .filter((box) => box[0] >= 0 && box[2] <= width);
      const free = (a) => taken.every((b) => a[2] < b[0] || a[0] > b[2] || a[3] < b[1] || a[1] > b[3]);
      const box = boxes.find(free) ?? (forced ? boxes[0] : null);
      if (!box) return null;
      taken.push(box);
      placed += 1;
      return svg("text", { x: (box[0] + box[2]) / 2, y: box[3] - 2, "text-anchor": "middle" }, name);
    };
  }

  function draw() {
    const width = Math.max(root.clientWidth, 320);
    const { height, spots, flat } = place(width);
    const chosen = spots.get(view.chosen);
    const near = chosen ? chosen.item.neighbours.map((name) => spots.get(name)) : [];
    const label = labeller(width, spots);
    const size = Math.max(14, Math.min(48, (0.4 * width) / Math.sqrt(items.length)));
    const mark = (spot) => {
      const { item, x, y } = spot;
      const pictured = view.pictures && item.image;
      const forced = spot === chosen || near.includes(spot);
      const onclick = () => { view.chosen = spot === chosen ? null : item.item; draw(); };
      return svg("g", { class: spot === chosen ? "item chosen" : "item", onclick },
        svg("title", {}, item.item),
        pictured
          ? svg("image", { href: item.image, x: x - size / 2, y: y - size / 2, width: size, height: size })
          : svg("circle", { class: "dot", cx: x, cy: y, r: items.length > 1000 ? 2 : 4 }),
        (forced || (view.labels && !pictured)) && label(spot, pictured ? size / 2 + 2 : 7, forced));
    };
    // The chosen item and its neighbours get their labels first, and are drawn on top.
    const ordered = [...new Set([chosen, ...near, ...spots.values()])].filter(Boolean);
    canvas.replaceChildren(svg("svg", { class: "map", viewBox: `0 0 ${width} ${height}`, "aria-label": "Map of the items" },
      view.uncertainty && ordered.map(ellipse),
      near.map(({ x, y }) => svg("line", { class: "link", x1: chosen.x, y1: chosen.y, x2: x, y2: y })),
      ordered.map(mark).reverse()));
    caption.textContent = "Items that are judged alike lie close together. " +
      (flat ? "Only left to right counts; the rows make room. " : "") +
      "Shading reaches two standard deviations. Click an item for its nearest neighbours.";
  }

  addEventListener("resize", () => items.length && draw());
  return [root, (newItems) => {
    items = newItems;
    if (!controls.hasChildNodes()) drawControls();
    draw();
  }];
}
