// Charts are SVG throughout, so that they need no graphics card.

const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const SERIES = ["#2563eb", "#e8710a", "#12a074", "#9b51e0", "#d6336c", "#0b9bb5"];
const MOST_POINTS = 1500;
const undrawn = [];

/** Plotly reads some tags in its labels, so a user's text goes through this. */
const literal = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const clipped = (text, length = 24) => literal(text.length > length ? `${text.slice(0, length - 1)}…` : text);

function axis(title, more = {}) {
  const lines = { gridcolor: color("line"), linecolor: color("line"), zeroline: false };
  return { title: { text: literal(title), standoff: 8 }, automargin: true, ...lines, ...more };
}

/** Names at the positions 0, 1 and so on. Plotly's own categories would merge equal names and parse dates. */
const namedAxis = (title, names, more = {}) =>
  axis(title, {
    tickvals: names.map((_, i) => i),
    ticktext: names.map((name) => clipped(name)),
    ticklabeloverflow: "allow",
    ticklabelstandoff: 5,
    autotickangles: [0, -40, -90],
    showgrid: false,
    ...more,
  });

/** Logarithmic for positive values that span orders of magnitude. */
function scaleFor(values) {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  return least > 0 && values.some((value) => value > 50 * least) ? { type: "log", dtick: 1 } : {};
}

/** From the page's muted color at 0 to its accent at 1. */
function shade(share) {
  const channels = (name) => color(name).match(/\w\w/g).map((digits) => parseInt(digits, 16));
  const [from, to] = [channels("muted"), channels("accent")];
  return `rgb(${from.map((channel, i) => Math.round(channel + share * (to[i] - channel)))})`;
}

/** Many lines of [x, y, hover text] as one trace, which draws far faster than a trace for each. */
function bundle(lines, style) {
  const points = lines.flatMap((line) => [...line, [null, null, ""]]);
  const [x, y, hovertext] = [0, 1, 2].map((part) => points.map((point) => point[part]));
  return { x, y, hovertext, hoverinfo: "text", mode: "lines", ...style };
}

const dots = (points, style) => bundle([points], { mode: "markers", ...style });

function chart(traces, layout, height = 290) {
  const place = element("div", { class: "chart", style: `height: ${height}px` });
  const common = {
    margin: { l: 10, r: 10, t: 24, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: color("faint") },
    paper_bgcolor: color("card"),
    plot_bgcolor: color("card"),
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
  };
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]] };
  undrawn.push(() => Plotly.newPlot(place, traces, { ...common, ...layout }, config));
  return place;
}

/** A bar for each of the largest values. */
function ranking(names, values, title, tickformat) {
  const bars = names.map((name, i) => [name, values[i]]).sort((a, b) => b[1] - a[1]).slice(0, 15);
  const trace = {
    type: "bar",
    orientation: "h",
    x: bars.map(([, value]) => value),
    hovertext: bars.map(([name, value]) => `${literal(name)}: ${rounded(value, 3)}`),
    hoverinfo: "text",
    width: 0.6,
    marker: { color: color("accent") },
  };
  const yaxis = namedAxis("", bars.map(([name]) => name), { range: [Math.max(bars.length, 4) - 0.5, -0.5] });
  const xaxis = axis(title, { tickformat, rangemode: "tozero" });
  return chart([trace], { xaxis, yaxis }, Math.max(290, 70 + 22 * bars.length));
}

/** One by one, so that the page responds meanwhile. */
async function drawCharts() {
  for (const draw of undrawn) {
    await new Promise((resume) => setTimeout(resume));
    await draw();
  }
  document.body.dataset.drawn = "all";
}

