// Scores as a chart, with a row for each item: its name, its picture, and a dot for each series.
"use strict";

const SCORES = { mostRows: 100, row: 20, pictureRow: 44, picture: 40, longestName: 40, letter: 7 }; // pixels
const SCORES_MARGIN = { r: 12, t: 44, b: 44 };

// items: {item, image?, group?, moved?}, first to last. series: {of(item): {x, low?, high?}, colour, name?, symbol?}.
function scoreChart(element, all, title, series) {
  const items = all.slice(0, SCORES.mostRows);
  const rows = items.map((_, row) => row);
  const hasPictures = items.some((item) => item.image);
  const longest = clamp(Math.floor(element.clientWidth / 3 / SCORES.letter), 10, SCORES.longestName);
  const names = items.map((item) => literal(shortened(item.item, longest)));
  const joins = series.length > 1 && [false, true].map((moved) => {
    const own = rows.filter((row) => items[row].moved === moved);
    return {
      x: own.flatMap((row) => [...series.map(({ of }) => of(items[row]).x), null]), y: own.flatMap((row) => [row, row, null]),
      mode: "lines", hoverinfo: "skip", showlegend: false, line: moved ? MOVED : UNMOVED,
    };
  });
  const dots = series.map(({ of, colour, name = "", symbol = "circle" }) => {
    const points = items.map(of);
    return {
      x: points.map(({ x }) => x), y: rows, mode: "markers", name: literal(shortened(name, 24)), marker: { color: colour, symbol, size: 8 },
      hoverinfo: "text", hovertext: points.map(({ x }, row) => `${literal(items[row].item)}: ${x.toFixed(2)}`),
      error_x: {
        visible: points[0].low != null, color: colour, width: 0, thickness: 1.5,
        array: points.map(({ x, high }) => high - x), arrayminus: points.map(({ x, low }) => x - low),
      },
    };
  });
  const breaks = rows.filter((row) => row > 0 && items[row].group !== items[row - 1].group);
  const remarks = [
    items.length < all.length && `The first ${count(items.length)} of ${count(all.length)} items.`,
    breaks.length > 0 && "No answer connects items across a dashed line.",
  ].filter(Boolean);
  const left = hasPictures ? (SCORES.picture + 8) / (0.7 * element.clientWidth) : 0; // of the plot, for the pictures
  const rowHeight = hasPictures ? SCORES.pictureRow : SCORES.row;
  const height = rowHeight * items.length + SCORES_MARGIN.t + SCORES_MARGIN.b;
  fill(element, { role: "img", "aria-label": "The scores. The table of items has them too.", style: `height: ${height}px` }, []);
  return plot(element, [...(joins || []), ...dots], {
    dragmode: false, margin: { ...SCORES_MARGIN, l: 8 }, showlegend: series.length > 1,
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: { title: { text: element.clientWidth < 500 ? title.split(", with")[0] : title }, fixedrange: true, domain: [left, 1], showline: true },
    yaxis: {
      range: [items.length - 0.5, -0.5], tickvals: rows, fixedrange: true, automargin: true, anchor: "free", position: 0, gridcolor: "#f0f2f5",
      ticktext: names.map((name, row) => (items[row].moved ? `<b>${name}</b>` : name)), ticklabelstandoff: 4, showline: false,
    },
    images: rows.filter((row) => items[row].image).map((row) => ({
      source: items[row].image, xref: "paper", x: 0, sizex: left, yref: "y", y: row, sizey: SCORES.picture / rowHeight, yanchor: "middle",
    })),
    shapes: breaks.map((row) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: row - 0.5, y1: row - 0.5, line: { color: COLOURS.quiet, width: 1, dash: "dash" },
    })),
    annotations: [{
      text: remarks.join("<br>"), font: { color: COLOURS.quiet }, align: "left", showarrow: false, visible: remarks.length > 0,
      xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom",
    }],
  });
}
