// Spectra: the height follows the zoom, names appear as room allows, and any can be chosen.

const NAME_PIXELS = { letter: 6.6, height: 14 };
const HEADROOM = 0.09;
const COLUMNS = 1500;

function unpacked({ bdata }) {
  const text = atob(bdata);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return new Float32Array(bytes.buffer);
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// Round values up to `top` that lie about evenly on a square-root scale.
function rootTicks(top) {
  const decade = 10 ** Math.floor(Math.log10(top));
  const values = [0, 0.02, 0.1, 0.2, 0.5, 1, 2, 5].map((share) => +(share * decade).toPrecision(1));
  const kept = values.filter((value) => !value || value > top / 100);
  return { tickvals: kept.map(Math.sqrt), ticktext: kept.map((value) => value.toLocaleString("en", { maximumSignificantDigits: 1 })) };
}

// The channels to draw between two wavelengths: of each narrow column, its lowest and its highest.
// -1 breaks the line.
function outline(x, y, start, stop) {
  const inView = (k) => x[k] >= start && x[k] <= stop;
  const channels = [];
  let [column, low, high] = [NaN, -1, -1];
  const close = () => {
    if (low >= 0) channels.push(...(low === high ? [low] : [Math.min(low, high), Math.max(low, high)]));
    low = high = -1;
  };
  for (let k = 0; k < x.length; k++) {
    const drawn = !Number.isNaN(y[k]) && (inView(k) || inView(k - 1) || inView(k + 1));
    const at = drawn ? Math.floor((COLUMNS * (x[k] - start)) / (stop - start)) : NaN;
    if (at !== column) close();
    column = at;
    if (!drawn && channels.at(-1) >= 0) channels.push(-1);
    if (drawn && (low < 0 || y[k] < y[low])) low = k;
    if (drawn && (high < 0 || y[k] > y[high])) high = k;
  }
  close();
  return channels;
}

class SpectrumView extends PlotView {
  constructor(holder) {
    super(holder);
    const { spectra, axes, layout } = this.figure;
    this.axes = axes.map(unpacked);
    this.root = false;
    this.drawn = spectra.filter((one) => !one.group);
    this.figure.data = this.drawn.map((one) => this.trace(one, []));
    let [first, last] = [Infinity, -Infinity];
    for (const axis of this.axes) for (const x of axis) [first, last] = [x < first ? x : first, x > last ? x : last];
    if (first < last) Object.assign(layout.xaxis, { range: [first, last], minallowed: first, maxallowed: last });
    const root = this.button("Square root", () => this.rescale((root.ariaPressed = !this.root)), { ariaPressed: false });
    this.showAll.after(root);
    if (spectra.some((one) => one.group)) this.addList();
  }

  scaled(value) {
    return this.root ? Math.sign(value) * Math.sqrt(Math.abs(value)) : value;
  }

  trace(one, channels) {
    // A trace with no points would leave the legend.
    const at = (values) => (channels.length ? channels : [-1]).map((k) => values?.[k] ?? null);
    return {
      name: one.markup,
      x: at(this.axes[one.axis]),
      y: at(one.values).map((value) => value && this.scaled(value)),
      customdata: at(one.values),
      showlegend: !(this.onPaper && one.hidden),
      mode: "lines",
      line: { color: one.color, width: 1.1 },
      visible: one.hidden ? "legendonly" : true,
      xhoverformat: ".2f",
      hovertemplate: `${one.markup}: %{customdata:,.5~r}<extra></extra>`,
    };
  }

  addList() {
    const bar = add(this.holder, "div", { className: "chooser" });
    this.list = add(add(bar, "label", { textContent: "Also draw " }), "select", { onchange: () => this.choose() });
    this.fillList("");
    const keep = () => {
      this.passing = null;
      this.list.value = "";
      this.keep.disabled = true;
    };
    this.keep = add(bar, "button", { textContent: "Keep", title: "Keep it while choosing another", disabled: true, onclick: keep });
    this.search = add(bar, "input", { type: "search", placeholder: "Find by name", ariaLabel: "Find a spectrum by name" });
    this.search.oninput = () => this.find();
    this.count = add(bar, "span", { role: "status" });
  }

  // Lists the spectra whose names have all these words, and gives them.
  fillList(wanted) {
    const words = folded(wanted).split(/\s+/).filter(Boolean);
    this.list.replaceChildren();
    add(this.list, "option", { textContent: "nothing more", value: "" });
    let group;
    return this.figure.spectra.filter((one, value) => {
      if (words.length ? !words.every((word) => folded(one.name).includes(word)) : !one.group) return false;
      const label = one.group ?? "In the legend";
      if (group?.label !== label) group = add(this.list, "optgroup", { label });
      return add(group, "option", { textContent: one.name, value });
    });
  }

  // Draws the spectrum that has just the name that was typed, or else the first that matches.
  find() {
    const wanted = folded(this.search.value.trim());
    const found = this.fillList(wanted);
    this.count.textContent = wanted ? `${found.length} found` : "";
    const exact = (one) => `/${folded(one.name).replace(/: mean of .*/, "")}`.endsWith(`/${wanted}`);
    const best = wanted ? (found.find(exact) ?? found[0]) : null;
    // What is found is drawn alone, and the rest comes back with an empty search.
    if (wanted) this.setAside ??= this.drawn.filter((one) => !one.hidden && one !== this.passing);
    for (const one of this.setAside ?? []) one.hidden = Boolean(wanted);
    if (!wanted) {
      if (this.setAside?.includes(this.passing)) this.passing = null;
      this.setAside = null;
    }
    this.list.value = best ? this.figure.spectra.indexOf(best) : "";
    this.choose();
  }

  // Draws the list's choice in place of the one before it, unless that was kept.
  choose() {
    if (this.passing?.group) this.drawn = this.drawn.filter((one) => one !== this.passing);
    else if (this.passing) this.passing.hidden = true;
    const chosen = this.figure.spectra[this.list.value];
    this.passing = this.drawn.includes(chosen) && !chosen.hidden ? null : chosen;
    this.keep.disabled = !this.passing;
    if (this.drawn.includes(chosen)) chosen.hidden = false;
    else if (chosen) {
      const used = this.drawn.filter((one) => !one.hidden).map((one) => one.color);
      let colour = 1;
      while (used.includes(colourOf(colour))) colour++;
      this.drawn.push(Object.assign(chosen, { color: colourOf(colour), hidden: false }));
    }
    this.fit();
  }

  // Draws the spectrum of this name, if this plot has one.
  reveal(name) {
    const place = this.figure.spectra.findIndex((one) => one.name === name);
    if (place < 0) return false;
    if (this.search?.value) {
      this.search.value = "";
      this.find();
    }
    const one = Object.assign(this.figure.spectra[place], { hidden: false });
    if (one.group && !this.drawn.includes(one)) {
      this.list.value = place;
      this.choose();
    } else this.fit();
    this.holder.parentNode.scrollIntoView({ block: "nearest" });
    return true;
  }

  rescale(root) {
    this.root = root;
    this.fit();
  }

  draw() {
    super.draw();
    delete this.home["yaxis.autorange"];
    this.canvas.on("plotly_restyle", () => {
      this.drawn.forEach((one, place) => (one.hidden = this.canvas.data[place].visible !== true));
      this.fit();
    });
    this.fit();
  }

  redraw(onPaper) {
    this.onPaper = onPaper;
    super.redraw(onPaper);
    this.fit();
  }

  moved(zoomed) {
    super.moved(zoomed);
    this.fit();
  }

  // Draws what is in view, at the height of its highest peak.
  fit() {
    const [start, stop] = this.range;
    const shown = this.drawn.filter((one) => !one.hidden);
    let [least, most] = [0, 0];
    const data = this.drawn.map((one) => {
      if (one.hidden) return this.trace(one, []);
      const [x, y] = [this.axes[one.axis], (one.values ??= unpacked(one.y))];
      const channels = outline(x, y, start, stop);
      for (const k of channels) {
        if (x[k] >= start && x[k] <= stop) [least, most] = [Math.min(least, y[k]), Math.max(most, y[k])];
      }
      return this.trace(one, channels);
    });
    const [low, high] = [this.scaled(least), this.scaled(most > least ? most : 1)];
    const heights = [low, high + HEADROOM * (high - low)];
    const ticks = this.root && most > 0 ? rootTicks(most) : { tickvals: null, ticktext: null };
    const { layout } = this.canvas;
    const yaxis = { ...layout.yaxis, ...ticks, range: heights, autorange: false };
    Plotly.react(this.canvas, data, { ...layout, yaxis, annotations: this.names(shown, heights) }, CONFIG);
  }

  // The names in view that cover no more prominent one.
  names(shown, [low, high]) {
    const [start, stop] = this.range;
    const area = this.canvas.querySelector(".nsewdrag");
    const [width, height] = ["width", "height"].map((side) => +area.getAttribute(side));
    const placed = [];
    // Among several spectra a name has the colour of its own, and the one just chosen is named first.
    const coloured = (one) => one.labels.map((label) => ({ ...label, font: { ...label.font, color: one.color } }));
    const [chosen, rest] = [true, false].map((is) => shown.filter((one) => (one === this.passing) === is).flatMap(coloured));
    const labels = shown.length === 1 ? shown[0].labels : [...chosen, ...rest.sort((a, b) => b.y - a.y)];
    for (const label of labels) {
      if (label.x < start || label.x > stop) continue;
      const y = Math.min(this.scaled(label.y), high);
      const half = (NAME_PIXELS.letter * label.text.length) / 2;
      const at = (width * (label.x - start)) / (stop - start);
      const across = Math.max(half, Math.min(at, width - half));
      const up = (height * (y - low)) / (high - low);
      const covers = (other) =>
        other.annotation.text === label.text ||
        (Math.abs(other.across - across) < other.half + half && Math.abs(other.up - up) < NAME_PIXELS.height);
      if (placed.some(covers)) continue;
      placed.push({ across, up, half, annotation: { ...label, y, xshift: across - at, yshift: 2, yanchor: "bottom" } });
    }
    return placed.slice(0, width / 30).map((one) => one.annotation);
  }
}
