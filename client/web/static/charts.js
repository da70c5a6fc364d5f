// Learning curves, drawn by Plotly. It is large, so it loads only when a chart is first shown.
import { h } from "./dom.js";

const GRID = "#2c333d";
let loading;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = () => ((loading = null), reject(new Error("the chart library did not load")));
    document.head.append(h("script", { src: "plotly.min.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return loading;
}

// Plotly reads tags in a trace's name.
const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Each curve has a name, a colour, and its points as [steps, values].
export async function drawChart(element, curves, isShare) {
  const traces = curves.map(({ name, colour, points: [x, y] }) => ({
    x,
    y,
    name: asText(name),
    mode: x.length < 30 ? "lines+markers" : "lines",
    line: { color: colour, width: 2 },
    marker: { size: 5 },
  }));
  const axis = () => ({ gridcolor: GRID, zerolinecolor: GRID, automargin: true, fixedrange: true });
  const layout = {
    margin: { l: 44, r: 12, t: 8, b: 40 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: "#a3adba", family: "system-ui, sans-serif" },
    showlegend: false,
    hoverlabel: { namelength: 40 },
    xaxis: { ...axis(), title: { text: "Steps (decisions learned from)" }, rangemode: "tozero" },
    yaxis: { ...axis(), ...(isShare ? { range: [0, 1.03], tickformat: ".0%" } : { hoverformat: ".2f" }) },
  };
  await (await plotly()).react(element, traces, layout, { displayModeBar: false, responsive: true });
}

export const dropChart = (element) => window.Plotly?.purge(element);
