// The part of the map that is in view, and the way between the map's units and pixels.
"use strict";

const MARGIN = { l: 56, r: 2, t: 24, b: 42 };
const ROWS = { count: 10, pixels: 34 }; // a map of one dimension deals its items into rows
const ZOOM = { least: 0.5, most: 5000 };

// Each axis's share of the variance of the positions.
function spreadShares(items) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const variances = items[0].position.map((_, axis) => {
    const values = items.map((item) => item.position[axis]);
    const centre = mean(values);
    return mean(values.map((value) => (value - centre) ** 2));
  });
  const total = variances.reduce((sum, each) => sum + each);
  return variances.map((each) => each / total || 0);
}

// The items on two axes, as {item, at: [x, y], to?: [x, y], covariance?: [xx, xy, yy]}, from left to right.
// `to` is its place in a second group's map.
function project(items, [across, up]) {
  const flat = items[0].position.length === 1;
  return [...items].sort((a, b) => a.position[across] - b.position[across]).map((item, rank) => {
    const { position, to, covariance: c } = item;
    const place = (p) => (flat ? [p[0], -ROWS.pixels * (rank % ROWS.count)] : [p[across], p[up]]);
    const covariance = c && (flat ? [c[0][0], 0, 0] : [c[across][across], c[across][up], c[up][up]]);
    return { item, at: place(position), to: to && place(to), covariance };
  });
}

class Frame {
  // view: {centre, zoom}, where zoom 1 just holds every point; null for that whole map.
  // legend: the pixels to leave for one, above.
  constructor(points, outerWidth, view, legend = 0) {
    const [[left, right], [low, high]] = [0, 1].map((k) => extent(points.flatMap(({ at, to = at }) => [at[k], to[k]])));
    const [spanX, spanY] = [right - left || 1e-3, high - low || 1e-3];
    this.flat = points[0].item.position.length === 1;
    this.margin = { ...MARGIN, l: this.flat ? MARGIN.r : MARGIN.l, t: MARGIN.t + legend };
    this.width = outerWidth - this.margin.l - this.margin.r;
    const padding = Math.min(112, this.width / 5);
    const tallest = Math.min(640, 1.4 * this.width);
    const wanted = this.flat ? spanY + 112 : (spanY / spanX) * (this.width - padding) + padding;
    this.height = Math.round(this.flat ? wanted : clamp(wanted, 360, tallest));
    const whole = Math.min((this.width - padding) / spanX, this.flat ? Infinity : (this.height - padding) / spanY);
    const middle = [(left + right) / 2, (low + high) / 2];
    this.zoom = view?.zoom ?? 1;
    this.centre = [view?.centre[0] ?? middle[0], view && !this.flat ? view.centre[1] : middle[1]];
    this.scale = [whole * this.zoom, this.flat ? 1 : whole * this.zoom]; // pixels per unit
  }

  toPixels([x, y]) {
    return {
      x: this.width / 2 + (x - this.centre[0]) * this.scale[0],
      y: this.height / 2 - (y - this.centre[1]) * this.scale[1],
    };
  }

  toUnits({ x, y }) {
    return [this.centre[0] + (x - this.width / 2) / this.scale[0], this.centre[1] - (y - this.height / 2) / this.scale[1]];
  }

  holds({ x, y }, inset = 0) {
    return x >= inset && x <= this.width - inset && y >= inset && y <= this.height - inset;
  }

  get ranges() {
    const [low, high] = [this.toUnits({ x: 0, y: this.height }), this.toUnits({ x: this.width, y: 0 })];
    return [[low[0], high[0]], [low[1], high[1]]];
  }

  get middle() {
    return { x: this.width / 2, y: this.height / 2 };
  }

  // The view that is `factor` times closer, and shows at the pixel `to` what is now at `from`.
  moved(factor, from = this.middle, to = from) {
    const zoom = clamp(this.zoom * factor, ZOOM.least, ZOOM.most);
    const centre = (k) => from[k] + ((this.middle[k] - to[k]) * this.zoom) / zoom;
    return { zoom, centre: this.toUnits({ x: centre("x"), y: centre("y") }) };
  }
}
