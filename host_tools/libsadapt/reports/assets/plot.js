// A plot on the page, with its legend, zoom and readout.

const NARROWEST_ZOOM = 1e-5;
const NARROWEST_PLOT = 120;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function decode(text) {
  return new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

class PlotView {
  constructor(holder) {
    const plot = JSON.parse(holder.querySelector("script").textContent);
    const arrays = plot.arrays.map(decode);
    for (const series of plot.series) {
      for (const name of ["x", "y", "low", "high"]) series[name] = arrays[series[name]];
      series.grey = series.colour < 0;
      series.colour = colourOf(series.colour);
    }
    Object.assign(this, { holder, plot, kind: KINDS[plot.kind], zoom: null, root: false });
    this.addControls();
    const title = holder.parentNode.querySelector("h3")?.textContent ?? plot.yLabel;
    this.svg = draw(holder, "svg", { role: "img", "aria-label": title, tabindex: 0 });
    this.readout = add(holder, "div", { className: "readout", hidden: true });
    this.svg.onpointermove = (event) => this.move(event);
    this.svg.onpointerleave = () => (this.readout.hidden = true);
    if (!this.kind.fixed) this.allowZoom();
    new ResizeObserver(() => this.render()).observe(holder);
  }

  get shown() {
    return this.plot.series.filter((series) => !series.hidden);
  }

  addControls() {
    const toggle = (parent, properties, pressed, change) => {
      const button = add(parent, "button", { ...properties, ariaPressed: pressed });
      button.onclick = () => {
        button.ariaPressed = pressed = !pressed;
        change(pressed);
        this.render();
      };
      return button;
    };
    const { series, legend = true } = this.plot;
    const keys = add(this.holder, "div", { className: "controls" });
    for (const one of legend && series.length > 1 ? series : []) {
      const properties = { className: "key", textContent: one.name };
      const key = toggle(keys, properties, !one.hidden, (on) => (one.hidden = !on));
      key.style.setProperty("--colour", one.colour);
    }
    const tools = add(this.holder, "div", { className: "controls tools" });
    this.reset = add(tools, "button", { textContent: "Show all", onclick: () => this.zoomTo(null) });
    if (this.plot.kind === "spectrum") {
      toggle(tools, { textContent: "Square root" }, false, (on) => (this.root = on));
    }
  }

  allowZoom() {
    const { svg } = this;
    svg.ondblclick = () => this.zoomTo(null);
    svg.onpointerdown = (event) => {
      if (event.button) return;
      svg.setPointerCapture(event.pointerId);
      this.drag = { start: this.place(event), box: draw(svg, "rect", { class: "chosen" }) };
    };
    svg.onpointercancel = () => this.endDrag();
    svg.onpointerup = (event) => {
      if (!this.drag) return;
      const { left, right, top, bottom } = this.dragged(event);
      this.endDrag();
      if (right - left < 5 || bottom - top < 5) return;
      const y = this.kind.zoomsY ? [this.y.value(bottom), this.y.value(top)] : null;
      this.zoomTo({ x: [this.x.value(left), this.x.value(right)], y });
    };
    svg.onkeydown = (event) => {
      const moves = { ArrowLeft: [0.2, -0.2], ArrowRight: [-0.2, 0.2], "+": [-0.25], "=": [-0.25], "-": [0.5] };
      if (event.key === "Escape") this.zoomTo(null);
      if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.zoomTo({ x: padded(this.x.range, ...moves[event.key]), y: this.zoom?.y });
    };
  }

  zoomTo(zoom) {
    const [low, high] = this.kind.xRange(this.plot);
    const share = zoom ? (zoom.x[1] - zoom.x[0]) / (high - low) : 1;
    if (share < NARROWEST_ZOOM) return;
    this.zoom = share < 1 || zoom?.y ? zoom : null;
    this.render();
  }

  place(event) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  dragged(event) {
    const corners = [this.drag.start, this.place(event)];
    const span = (side, low, high) =>
      corners.map((corner) => Math.min(high, Math.max(low, corner[side]))).sort((a, b) => a - b);
    const [left, right] = span(0, this.x.from, this.x.to);
    const [top, bottom] = this.kind.zoomsY ? span(1, 0, this.y.from) : [0, this.y.from];
    return { left, right, top, bottom };
  }

  endDrag() {
    this.drag?.box.remove();
    this.drag = null;
  }

  move(event) {
    if (this.drag) {
      const { left, right, top, bottom } = this.dragged(event);
      const box = { x: left, y: top, width: right - left, height: bottom - top };
      for (const [name, value] of Object.entries(box)) this.drag.box.setAttribute(name, value);
    }
    const [left, top] = this.place(event);
    const text = this.drag ? "" : this.kind.read(this.plot, this.shown, this.x, this.y, left, top);
    Object.assign(this.readout, { textContent: text, hidden: !text });
    const { width, height } = this.svg.getBoundingClientRect();
    Object.assign(this.readout.style, {
      left: left < width / 2 ? `${left + 14}px` : "",
      right: left < width / 2 ? "" : `${width - left + 14}px`,
      bottom: `${height - top + 8}px`,
    });
  }

  render() {
    const { svg, plot, kind, shown } = this;
    const { width, height } = svg.getBoundingClientRect();
    if (width < NARROWEST_PLOT) return;
    const xRange = this.zoom?.x ?? kind.xRange(plot);
    const yRange = this.zoom?.y ?? kind.yRange(plot, shown, xRange);
    const bottom = height - (plot.xLabel ? 40 : plot.yLabel ? 24 : 0);
    const y = (this.y = scale(yRange, [bottom, 8 + (kind.headroom?.(shown) ?? 0)], this.root));
    const digits = Math.max(...ticks(y, 36).map((value) => format(value, 6).length), 1);
    const x = (this.x = scale(xRange, [plot.yLabel ? 26 + 7 * digits : 0, width - 12]));
    svg.replaceChildren();
    drawAxes(svg, x, y, plot);
    // An inner svg clips what lies outside the axes.
    const frame = { x: x.from, y: 0, width: Math.max(1, x.to - x.from), height: bottom };
    const area = draw(svg, "svg", { ...frame, viewBox: Object.values(frame).join(" ") });
    kind.marks(area, plot, shown, x, y);
    this.reset.hidden = !this.zoom;
  }
}

for (const holder of document.querySelectorAll(".plot")) new PlotView(holder);
