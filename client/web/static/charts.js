// Curves, drawn by Plotly. It is large, so it loads only when a chart is first shown.
import { arrange, h, setText } from "./dom.js";

const COLOURS = "#5aa2ff #f2a33c #4fd18b #ff7a8a #b991ff #4fd6e0 #e6dc5a #d0d6dd #c98a5e #ff9de1".split(" ");
const DASHES = ["solid", "dash", "dot", "dashdot"];
const GRID = "#2c333d";
const [PLOT_PIXELS, LEGEND_ROW_PIXELS, LETTER_PIXELS] = [250, 20, 6.6];
const TOOLS = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
const LOWER_LEFT = { x: 0, y: 0, xref: "container", yref: "container", xanchor: "left", yanchor: "bottom" };
const finger = matchMedia("(pointer: coarse)");
let loading;

export const colourAt = (place) => COLOURS[place % COLOURS.length];

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = ({ target }) => {
      target.remove();
      loading = null;
      reject(new Error("the chart library did not load; trying again"));
    };
    document.head.append(h("script", { src: "plotly.min.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return loading;
}

// Plotly reads tags in a trace's name.
const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// It wraps no name either, so a long one is broken into rows here.
const rowsOf = (name, letters) => name.match(new RegExp(`.{1,${letters}}(?:\\s+|$)|.{1,${letters}}`, "gsu"));

function traces({ name, colour: place, x, y, low, high }, isFirst, letters) {
  const [color, dash] = [colourAt(place), DASHES[Math.floor(place / COLOURS.length) % DASHES.length]];
  const common = { legendgroup: asText(name), name: rowsOf(name, letters).map(asText).join("<br>") };
  const mode = x.length < 30 ? "lines+markers" : "lines";
  const line = { ...common, x, y, mode, showlegend: isFirst, line: { color, dash, width: 2 }, marker: { size: 5 } };
  if (!low?.length) return [line];
  if (x.length === 1) return [{ ...line, error_y: { array: [high[0] - y[0]], arrayminus: [y[0] - low[0]], color } }];
  const outline = { x: [...x, ...x.toReversed()], y: [...high, ...low.toReversed()], mode: "none" };
  return [{ ...common, ...outline, fill: "toself", fillcolor: `${color}30`, showlegend: false, hoverinfo: "skip" }, line];
}

async function draw(element, { key, share, lines }) {
  const library = await plotly();
  const letters = Math.max(12, Math.floor((element.clientWidth - 60) / LETTER_PIXELS));
  const names = lines.map(({ name }) => name);
  const legend = LEGEND_ROW_PIXELS * [...new Set(names)].flatMap((name) => rowsOf(name, letters)).length + 12;
  const axis = { gridcolor: GRID, zerolinecolor: GRID };
  const layout = {
    uirevision: key, // a zoom outlasts new points
    dragmode: finger.matches ? false : "zoom", // a finger scrolls the page, until a tool is chosen
    margin: { l: 48, r: 12, t: 30, b: 44 + legend, autoexpand: false },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: "#a3adba", family: "system-ui, sans-serif" },
    modebar: { bgcolor: "transparent", color: "#a3adba", activecolor: "#f2a33c" },
    showlegend: true,
    legend: { ...LOWER_LEFT, tracegroupgap: 0, maxheight: legend },
    hoverlabel: { namelength: -1 },
    xaxis: { ...axis, title: { text: "Steps (decisions learned from)", standoff: 6 }, rangemode: "tozero" },
    yaxis: { ...axis, ...(share ? { range: [0, 1.03], tickformat: "~%", hoverformat: ".2%" } : { hoverformat: ".4~g" }) },
  };
  element.style.height = `${PLOT_PIXELS + legend}px`;
  const data = lines.flatMap((line, i) => traces(line, names.indexOf(line.name) === i, letters));
  const config = { displayModeBar: true, displaylogo: false, modeBarButtons: TOOLS, responsive: true, showTips: false };
  await library.react(element, data, layout, config);
  if (element.offsetParent) library.Plots.resize(element);
}

// Some charts side by side. One is drawn again only when it has changed.
export class Charts {
  element = h("div", { class: "charts" });
  #shown = new Map();

  constructor(signal) {
    signal.addEventListener("abort", () => this.show([]));
  }

  async show(charts) {
    for (const [key, { plot }] of this.#shown) {
      if (charts.some((chart) => chart.key === key)) continue;
      window.Plotly?.purge(plot);
      this.#shown.delete(key);
    }
    const own = charts.map(({ key, column, title, caption }) => {
      if (!this.#shown.has(key)) {
        const [about, plot] = [h("small"), h("div", { class: "chart", "data-curve": column })];
        this.#shown.set(key, { about, plot, frame: h("div", {}, h("h3", {}, title, about), plot) });
      }
      setText(this.#shown.get(key).about, caption);
      return this.#shown.get(key);
    });
    arrange(
      this.element,
      own.map(({ frame }) => frame),
    );
    for (const [i, chart] of charts.entries()) {
      const content = JSON.stringify([chart, own[i].plot.clientWidth]);
      if (own[i].content !== content) await draw(own[i].plot, chart);
      own[i].content = content;
    }
  }
}
