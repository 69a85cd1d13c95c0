"use strict";
// Ranges, scales and axes.

const PALETTE_SIZE = 12;

// Text goes in by textContent alone, so that it is never read as markup.
function draw(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function colourOf(place) {
  if (place < 0) return "var(--grey)";
  if (place < PALETTE_SIZE) return `var(--c${place})`;
  return `hsl(${(place * 137.5) % 360} 55% var(--lightness))`;
}

function format(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-4)) {
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  }
  const whole = Math.ceil(Math.log10(size + 1));
  return value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, whole) });
}

function extent(arrays) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (const value of values ?? []) {
      if (!Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  if (low > high) return [0, 1];
  const room = low < high ? 0 : 0.05 * Math.abs(low) || 1;
  return [low - room, high + room];
}

function padded([low, high], below, above = below) {
  return [low - below * (high - low), high + above * (high - low)];
}

// Maps values to pixels. `root` makes it a square-root scale, which brings out weak lines.
function scale(range, [from, to], root = false) {
  const bend = (value) => (root ? Math.sign(value) * Math.sqrt(Math.abs(value)) : value);
  const unbend = (value) => (root ? Math.sign(value) * value * value : value);
  const [low, high] = range.map(bend);
  const pixel = (value) => from + ((bend(value) - low) / (high - low)) * (to - from);
  const value = (place) => unbend(low + ((place - from) / (to - from)) * (high - low));
  return Object.assign(pixel, { value, range, from, to, root });
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= 0.999 * least);
}

function ticks(axis, spacing) {
  const [low, high] = axis.range;
  const count = Math.max(4, Math.abs(axis.to - axis.from) / spacing);
  const step = roundStep((high - low) / count);
  const values = [];
  for (let k = Math.ceil(low / step); k * step <= high && values.length < 50; k++) {
    values.push(k * step + 0);
  }
  return axis.root && values.includes(0) ? [...values, step / 10, step * 0.4] : values;
}

function drawAxes(svg, x, y, { xLabel, yLabel }) {
  for (const value of yLabel ? ticks(y, 36) : []) {
    draw(svg, "line", { class: "grid", x1: x.from, x2: x.to, y1: y(value), y2: y(value) });
    draw(svg, "text", { x: x.from - 6, y: y(value) + 4, "text-anchor": "end" }, format(value, 6));
  }
  for (const value of xLabel ? ticks(x, 65) : []) {
    draw(svg, "line", { class: "axis", x1: x(value), x2: x(value), y1: y.from, y2: y.from + 4 });
    const place = { class: "x-tick", x: x(value), y: y.from + 17, "text-anchor": "middle" };
    draw(svg, "text", place, format(value, 8));
  }
  if (!xLabel && !yLabel) return;
  draw(svg, "line", { class: "axis", x1: x.from, x2: x.to, y1: y.from, y2: y.from });
  draw(svg, "text", { x: (x.from + x.to) / 2, y: y.from + 35, "text-anchor": "middle" }, xLabel);
  const upright = `translate(11 ${(y.from + y.to) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: upright, "text-anchor": "middle" }, yLabel);
}
