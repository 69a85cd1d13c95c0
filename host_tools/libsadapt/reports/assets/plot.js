// A figure of plotly.js in the page's look, with buttons and keys.

const PALETTE = 12;
const NARROWEST_ZOOM = 1e-5;
const NARROWEST_PLOT = 120;
const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: false };

function styled(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function colourOf(colour) {
  if (typeof colour === "string") return styled(colour);
  if (colour < PALETTE) return styled(colour < 0 ? "grey" : `c${colour}`);
  return `hsl(${Math.round(colour * 137.5) % 360}, 55%, ${styled("lightness")})`;
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function template() {
  const [card, ink, soft, rule, grey] = ["card", "ink", "soft", "rule", "grey"].map(styled);
  const axis = {
    type: "linear",
    automargin: true,
    zeroline: false,
    gridcolor: rule,
    linecolor: grey,
    tickcolor: grey,
    title: { standoff: 8, font: { size: 11.5 } },
    // One notation for all of an axis's numbers.
    separatethousands: true,
    exponentformat: "power",
    minexponent: 7,
  };
  return {
    layout: {
      paper_bgcolor: card,
      plot_bgcolor: card,
      font: { family: "system-ui, sans-serif", size: 11.5, color: soft },
      margin: { l: 8, r: 16, t: 8, b: 8 },
      xaxis: { ...axis, showgrid: false, showline: true, ticks: "outside", ticklen: 4 },
      yaxis: { ...axis, ticklabelstandoff: 4 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", tracegroupgap: 0, font: { color: ink } },
      hoverlabel: { bgcolor: ink, bordercolor: ink, font: { color: card, size: 12 } },
      annotationdefaults: { showarrow: false, borderpad: 0, font: { color: ink, size: 11 } },
    },
  };
}

class PlotView {
  constructor(holder) {
    const coloured = (key, value) => (key.endsWith("color") ? colourOf(value) : value);
    this.figure = JSON.parse(holder.querySelector("script").textContent, coloured);
    this.holder = holder;
    this.title = holder.parentNode.querySelector("h3")?.textContent ?? "plot";
    this.tools = add(holder, "div", { className: "tools" });
    this.canvas = add(holder, "div", { className: "canvas", tabIndex: 0, role: "img", ariaLabel: this.title });
    this.showAll = this.button("Show all", () => this.zoomTo(null), { hidden: true });
    for (const format of ["PNG", "SVG"]) {
      this.button(format, () => this.save(format.toLowerCase()), { title: `Save as ${format}` });
    }
  }

  button(textContent, onclick, properties) {
    return add(this.tools, "button", { textContent, onclick, ...properties });
  }

  get size() {
    return { width: Math.max(this.holder.clientWidth, NARROWEST_PLOT), height: parseFloat(getComputedStyle(this.canvas).height) };
  }

  get range() {
    return this.canvas.layout.xaxis.range;
  }

  draw() {
    const { data, layout } = this.figure;
    const home = (name) => (layout[name].range ? { [`${name}.range`]: [...layout[name].range] } : { [`${name}.autorange`]: true });
    this.home = { ...home("xaxis"), ...home("yaxis") };
    Plotly.newPlot(this.canvas, data, { ...layout, ...this.size, template: template() }, CONFIG);
    this.whole = [...this.range];
    this.canvas.on("plotly_relayout", (change) => {
      if (Object.keys(change).some((key) => /^[xy]axis\.range\[/.test(key))) this.moved(true);
    });
    this.canvas.on("plotly_doubleclick", () => this.zoomTo(null));
    this.canvas.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.size.width !== this.canvas.layout.width && this.redraw()).observe(this.holder);
  }

  // At the holder's present size and in the present colours. On paper a legend cannot be clicked.
  redraw(onPaper = false) {
    for (const trace of this.canvas.data) {
      if (trace.name !== undefined) trace.showlegend = !onPaper || trace.visible === true;
    }
    Plotly.relayout(this.canvas, { ...this.size, template: template() });
    // A legend that now needs fewer rows was placed by the old margin, which is over the data.
    return Plotly.relayout(this.canvas, { "legend.y": 1 });
  }

  moved(zoomed) {
    this.showAll.hidden = !zoomed;
  }

  // Shows this part of the x axis, moved back within the data if need be; or all, for null.
  zoomTo(part) {
    const [first, last] = this.whole;
    const span = part ? Math.max(part[1] - part[0], NARROWEST_ZOOM * (last - first)) : Infinity;
    const start = part && Math.max(first, Math.min(part[0], last - span));
    const zoomed = span < last - first;
    Plotly.relayout(this.canvas, zoomed ? { "xaxis.range": [start, start + span] } : structuredClone(this.home));
    this.moved(zoomed);
  }

  press(event) {
    const moves = { "+": [1, -1], "=": [1, -1], "-": [-2, 2], ArrowLeft: [-1, -1], ArrowRight: [1, 1], Escape: null };
    if (!(event.key in moves) || event.ctrlKey || event.metaKey || this.canvas.layout.xaxis.fixedrange) return;
    event.preventDefault();
    const quarter = (this.range[1] - this.range[0]) / 4;
    this.zoomTo(moves[event.key]?.map((quarters, end) => this.range[end] + quarters * quarter));
  }

  save(format) {
    const { data, layout } = this.canvas;
    const text = add(document.createElement("p"), "span", { textContent: this.title }).innerHTML;
    const title = { text, x: 0, xref: "paper", y: 1, pad: { t: 10 }, font: { size: 14, color: styled("ink") } };
    const figure = {
      data: data.filter((trace) => trace.visible !== "legendonly"),
      layout: { ...layout, title, margin: { t: layout.showlegend ? 64 : 36 } },
    };
    const filename = this.title.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 60) || "plot";
    const { width, height } = this.size;
    Plotly.downloadImage(figure, { format, filename, width, height: height + 40, scale: format === "png" ? 2 : 1 });
  }
}
