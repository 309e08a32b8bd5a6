// A map's own parts of the report.
"use strict";

new MapView(byId("map")).show(figures.items, figures.colourings);

// Python writes the coordinates. The matrix is too large to embed, so only its labels come quoted.
function distanceLines(labels) {
  const distance = (a, b) => Math.sqrt(a.position.reduce((sum, value, k) => sum + (value - b.position[k]) ** 2, 0));
  const rows = figures.items.map((a, k) => [labels[k], ...figures.items.map((b) => distance(a, b).toFixed(4))].join());
  return [["item", ...labels].join(), ...rows].map((line) => `${line}\r\n`);
}
const { coordinates, labels, most_items: mostItems } = figures.csv;
show("tables", csvButton("coordinates.csv", () => [coordinates]),
  labels ? csvButton("distances.csv", () => distanceLines(labels)) : `A matrix of distances takes up to ${count(mostItems)} items.`);

function allowedDimensions([low, high], most) {
  const words = high == null ? `at least ${low}` : [...new Set([low, high])].join(" to ");
  return { from: low - 0.4, to: (high ?? Math.max(low, most)) + 0.4, label: words };
}

const { dim_range: dimRange, accuracy_by_dim: byDim } = figures;
accuracyChart("by-dim", byDim, "dim", "dimensions", { stretch: dimRange && allowedDimensions(dimRange, byDim.at(-1).dim) });
show("by-dim-caption", "The same measure, of the same answers, for maps of each number of dimensions. ",
  dimRange ? "The shaded range is the number of dimensions that the answers allow." : "None is clearly above chance, so no range is marked.");

const goesWith = ({ attribute, strength, from_to: ends }) => html("div", {}, directed(attribute),
  ends ? [": ", directed(ends[0]), " → ", directed(ends[1]), ` (η = ${strength.toFixed(2)})`] : ` (r = ${strength.toFixed(2)})`);
show("axes", table([
  ["Axis", (axis) => figures.axes.indexOf(axis) + 1, true],
  figures.attributes > 0 && ["Goes with", (axis) => (axis.goes_with.length ? axis.goes_with.map(goesWith) : "nothing clearly")],
  ["Lowest", (axis) => axis.lowest.map(chip)],
  ["Highest", (axis) => axis.highest.map(chip)],
], figures.axes, undefined, true));
show("axes-caption",
  figures.attributes > 0
    ? "r is a correlation, and η its like for words. Only those are shown that chance would seldom give. "
    : "With --attributes, a table of numbers or words by item, this says which go with each axis. ",
  figures.rotated ? "The axes were turned to be as independent as can be."
    : !figures.individual && figures.dim > 1 ? "The axes go from the longest to the shortest; --rotate may give them clearer meanings." : "");

show("neighbours", itemTable(figures.items, [
  ["Item", (item) => chip(item.item)],
  ["Nearest first", (item) => item.neighbours.map(chip)],
  ["Answers", (item) => count(item.answers), true],
  ["Uncertainty", (item) => item.uncertainty.toPrecision(2), true],
], "Uncertainty is in the map's units, in which the coordinates have standard deviation 1."));
