// The kinds of plot. Each gives its ranges, draws its marks, and says what is under the pointer.

const NAME_ROOM = 92;
const NAME_SPACING = 13;

const point = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;

function inView(series, values, [low, high]) {
  return values?.filter((_, k) => series.x[k] >= low && series.x[k] <= high);
}

function heights(shown, xRange) {
  return shown.flatMap((one) => [one.y, one.low, one.high].map((v) => inView(one, v, xRange)));
}

// Keeps the lowest and highest point in each half pixel, so that no narrow line is lost.
function trace(series, values, x, y) {
  const breaks = new Set(series.breaks);
  const outside = (k) => x(series.x[k]) < x.from || x(series.x[k]) > x.to;
  let [path, pen, column] = ["", "M", null];
  const flush = () => {
    if (!column) return;
    const levels = column.count > 1 ? [column.first, column.low, column.high, column.last] : [column.first];
    path += pen + levels.map((level) => point(column.x, y(level))).join("L");
    [pen, column] = ["L", null];
  };
  values.forEach((value, k) => {
    const skipped = !Number.isFinite(value) || (outside(k - 1) && outside(k) && outside(k + 1));
    if (skipped || breaks.has(k)) {
      flush();
      pen = "M";
    }
    if (skipped) return;
    const place = x(series.x[k]);
    if (column && Math.abs(place - column.x) >= 0.5) flush();
    column ??= { x: place, first: value, low: value, high: value, count: 0 };
    column.low = Math.min(column.low, value);
    column.high = Math.max(column.high, value);
    column.last = value;
    column.count++;
  });
  flush();
  return path;
}

function drawCurve(area, series, x, y, width) {
  if (series.low && series.high) {
    const known = [...series.x.keys()].filter((k) => Number.isFinite(series.low[k] + series.high[k]));
    const edge = (values) => known.map((k) => point(x(series.x[k]), y(values[k])));
    const outline = [...edge(series.low), ...edge(series.high).reverse()];
    if (known.length) draw(area, "path", { d: `M${outline.join("L")}Z`, fill: series.colour, opacity: 0.18 });
  }
  const stroke = { fill: "none", stroke: series.colour, "stroke-width": width, "stroke-linejoin": "round" };
  draw(area, "path", { class: "trace", d: trace(series, series.y, x, y), ...stroke });
}

function drawDots(area, series, x, y, radius, opacity) {
  const dots = draw(area, "g", { fill: series.colour, opacity });
  series.y.forEach((value, k) => {
    if (Number.isFinite(value + series.x[k])) draw(dots, "circle", { cx: x(series.x[k]), cy: y(value), r: radius });
  });
}

function drawReference(area, plot, x, y) {
  if (plot.reference == null) return;
  draw(area, "line", { class: "guide", x1: x.from, x2: x.to, y1: y(plot.reference), y2: y(plot.reference) });
}

// The tallest peaks are named first. Zooming in makes room for more.
function drawLineNames(area, shown, x, y) {
  const taken = [];
  const labels = shown.flatMap((one) => one.labels).sort((a, b) => b.y - a.y);
  for (const label of labels) {
    const [left, top] = [x(label.x), y(label.y)];
    if (left < x.from + 5 || left > x.to - 5) continue;
    const clashes = (other) => other.text === label.text || Math.abs(other.left - left) < NAME_SPACING;
    if (taken.some(clashes) || crowded(shown, x, y, left, top)) continue;
    taken.push({ left, text: label.text });
    const transform = `translate(${point(left + 4, top - 6)}) rotate(-90)`;
    draw(area, "text", { class: "name", transform }, label.text);
  }
}

// Whether a taller line would run through a name that stands at this place.
function crowded(shown, x, y, left, top) {
  const around = [x.value(left - 5), x.value(left + 5)];
  return shown.some((one) => inView(one, one.y, around).some((value) => y(value) < top - 8));
}

// A name that would cover another moves down.
function drawPlaceNames(area, shown, x, y) {
  const taken = [];
  for (const label of shown.flatMap((one) => one.labels).sort((a, b) => b.y - a.y)) {
    const place = { x: x(label.x), y: y(label.y) + 4 };
    const half = 4 * label.text.length;
    const covers = (other) =>
      Math.abs(other.x - place.x) < half + other.half && Math.abs(other.y - place.y) < NAME_SPACING;
    while (taken.some(covers)) place.y += 2;
    taken.push({ ...place, half });
    draw(area, "text", { class: "name", ...place, "text-anchor": "middle" }, label.text);
  }
}

function nearest(count, distance) {
  let [best, least] = [-1, Infinity];
  for (let k = 0; k < count; k++) {
    const away = distance(k);
    if (away < least) [best, least] = [k, away];
  }
  return { k: best, away: least };
}

function readAlongX(plot, shown, x, y, left) {
  const found = shown
    .map((one) => ({ one, ...nearest(one.x.length, (k) => Math.abs(x(one.x[k]) - left)) }))
    .filter(({ one, k, away }) => away < 40 && Number.isFinite(one.y[k]));
  if (!found.length) return "";
  const values = found.slice(0, 8).map(({ one, k }) => `${one.name}: ${format(one.y[k])}`);
  return [`${plot.xLabel}: ${format(found[0].one.x[found[0].k], 6)}`, ...values].join("\n");
}

const KINDS = {
  curves: {
    xRange: (plot) => padded(extent([...plot.series.map((one) => one.x), plot.events]), 0.02),
    yRange(plot, shown, xRange) {
      const [low, high] = padded(extent([...heights(shown, xRange), [plot.reference]]), 0.1);
      const [floor, ceiling] = plot.limits ?? [-Infinity, Infinity];
      const margin = 0.02 * (high - low);
      return [Math.max(low, floor - margin), Math.min(high, ceiling + margin)];
    },
    marks(area, plot, shown, x, y) {
      drawReference(area, plot, x, y);
      for (const event of plot.events) {
        draw(area, "line", { class: "event", x1: x(event), x2: x(event), y1: y.from, y2: y.from - 7 });
      }
      for (const series of shown.toReversed()) {
        drawCurve(area, series, x, y, 2);
        drawDots(area, series, x, y, series.x.length <= 60 ? 3 : 1, 1);
      }
    },
    read: readAlongX,
  },

  spectrum: {
    xRange: (plot) => extent(plot.series.map((one) => one.x)),
    yRange: (plot, shown, xRange) => padded(extent([...heights(shown, xRange), [0]]), 0, 0.02),
    headroom: (shown) => (shown.some((one) => one.labels.length) ? NAME_ROOM : 0),
    marks(area, plot, shown, x, y) {
      for (const series of shown.toReversed()) drawCurve(area, series, x, y, 1);
      drawLineNames(area, shown, x, y);
    },
    read: readAlongX,
  },

  scatter: {
    zoomsY: true,
    xRange(plot) {
      const values = plot.series.flatMap((one) => [one.x, plot.diagonal ? one.y : []]);
      return padded(extent([...values, plot.frame[0]]), 0.05);
    },
    yRange(plot) {
      if (plot.diagonal) return this.xRange(plot);
      const values = plot.series.flatMap((one) => [one.y, one.low, one.high]);
      return padded(extent([...values, plot.frame[1]]), 0.05);
    },
    marks(area, plot, shown, x, y) {
      const count = shown.reduce((sum, one) => sum + one.x.length, 0);
      for (const series of shown) {
        const bars = [...(series.low && series.high ? series.x.keys() : [])]
          .filter((k) => Number.isFinite(series.x[k] + series.low[k] + series.high[k]))
          .map((k) => `M${point(x(series.x[k]), y(series.low[k]))}V${y(series.high[k]).toFixed(1)}`);
        if (bars.length) draw(area, "path", { d: bars.join(""), stroke: series.colour, opacity: 0.3 });
        drawDots(area, series, x, y, count > 200 ? 2 : 3, series.grey ? 0.4 : 0.8);
      }
      const [low, high] = x.range;
      if (plot.diagonal) draw(area, "line", { class: "guide", x1: x(low), y1: y(low), x2: x(high), y2: y(high) });
      drawPlaceNames(area, shown, x, y);
    },
    read(plot, shown, x, y, left, top) {
      const distance = (one) => (k) => Math.hypot(x(one.x[k]) - left, y(one.y[k]) - top);
      const found = shown.map((one) => ({ one, ...nearest(one.x.length, distance(one)) }));
      const { one, k, away } = found.sort((a, b) => a.away - b.away)[0] ?? {};
      if (!(away < 12)) return "";
      const values = [[plot.xLabel, one.x[k]], [plot.yLabel, one.y[k]]].filter(([name]) => name);
      return [one.notes[k] ?? one.name, ...values.map(([name, v]) => `${name}: ${format(v)}`)].join("\n");
    },
  },

  boxes: {
    fixed: true,
    xRange: (plot) => [-0.5, Math.max(plot.boxes.length, 1) - 0.5],
    yRange: (plot) => padded(extent([...plot.boxes.map((box) => box.levels), [plot.reference]]), 0.06),
    marks(area, plot, shown, x, y) {
      drawReference(area, plot, x, y);
      const half = Math.min(26, 0.3 * (x(1) - x(0)));
      const letters = Math.max(3, Math.floor((x(1) - x(0)) / 6.5));
      plot.boxes.forEach(({ name, levels }, k) => {
        const [least, lower, median, upper, most] = levels.map((level) => y(level));
        const box = draw(area, "g", { class: "box", stroke: colourOf(0), fill: colourOf(0), "fill-opacity": 0.18 });
        draw(box, "path", { d: `M${x(k)} ${least}V${lower}M${x(k)} ${upper}V${most}` });
        draw(box, "rect", { x: x(k) - half, y: upper, width: 2 * half, height: lower - upper, rx: 2 });
        draw(box, "path", { d: `M${x(k) - half} ${median}h${2 * half}`, "stroke-width": 2.5 });
        const short = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
        draw(area.parentNode, "text", { x: x(k), y: y.from + 17, "text-anchor": "middle" }, short);
      });
    },
    read(plot, shown, x, y, left) {
      const box = plot.boxes[Math.round(x.value(left))];
      if (!box) return "";
      const [least, , median, , most] = box.levels.map((level) => format(level, 3));
      return `${box.name} (${format(box.count)})\nmedian ${median}\n90% from ${least} to ${most}`;
    },
  },
};
