// Charts are drawn at their true size, so that their text is legible at any width.
function responsive(name, draw) {
  const frame = html("div", { class: `frame ${name}` });
  new ResizeObserver(() => {
    if (frame.clientWidth > 0) replace(frame, draw(frame.clientWidth, frame.clientHeight));
  }).observe(frame);
  return frame;
}

/** About `count` round values that enclose the range. */
function ticksFor(low, high, count, least = 0) {
  const rough = Math.max((high - low) / count || Math.abs(high) / 10 || 1, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.999 * rough);
  const first = Math.floor(low / step + 1e-9);
  const length = Math.max(Math.ceil(high / step - 1e-9) - first + 1, 2);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * `series` has one or two of { name, values, format, fromZero }, and the second has the right axis. `xs` are whole
 * numbers in ascending order. The pointer and the arrow keys read off values.
 */
function lineChart({ xs, series, xName, xLabel = whole, marked }) {
  const readout = html("figcaption", { "aria-live": "polite" });
  let current = marked === undefined ? xs.length - 1 : xs.indexOf(marked);
  let moveCursor = () => {};
  const select = (at) => {
    current = Math.max(0, Math.min(xs.length - 1, at));
    replace(readout, html("span", {}, `${xName} `, html("b", {}, xLabel(xs[current]))),
      series.map(({ name, values, format }, s) =>
        html("span", { class: `key series-${s}` }, `${name} `, html("b", {}, format(values[current])))));
    moveCursor();
  };

  const frame = responsive("chart", (width, height) => {
    const axes = series.map(({ values, fromZero, format }) => {
      const range = fromZero ? [0, ...values] : values;
      const ticks = ticksFor(Math.min(...range), Math.max(...range), 4);
      const y = (value) => height - 24 - ((height - 34) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
      return { ticks, y, room: 12 + 6.5 * Math.max(...ticks.map((tick) => format(tick).length)) };
    });
    const [left, right] = [axes[0].room, width - (axes[1]?.room ?? 14)];
    const x = (value) => left + 6 + ((right - left - 12) * (value - xs[0])) / (xs.at(-1) - xs[0] || 1);
    const xTicks = ticksFor(xs[0], xs.at(-1), (right - left) / (30 + 9 * xLabel(xs.at(-1)).length), 1)
      .filter((tick) => tick >= xs[0] && tick <= xs.at(-1));
    const upright = (kind, at) => svg("line", { class: kind, x1: x(at), x2: x(at), y1: 6, y2: height - 24 });
    const cursor = svg("g");
    moveCursor = () => replace(cursor, upright("cursor", xs[current]), series.map(({ values }, s) =>
      svg("circle", { class: `dot series-${s}`, cx: x(xs[current]), cy: axes[s].y(values[current]), r: 4.5 })));
    moveCursor();
    const onpointermove = (event) => {
      const distances = xs.map((at) => Math.abs(x(at) - (event.clientX - frame.getBoundingClientRect().left)));
      select(distances.indexOf(Math.min(...distances)));
    };
    return svg("svg", { width, height, onpointermove, "aria-hidden": true },
      axes[0].ticks.map(axes[0].y).map((y) => svg("line", { class: "grid", x1: left, x2: right, y1: y, y2: y })),
      xTicks.map((tick) => svg("text", { x: x(tick), y: height - 6, "text-anchor": "middle" }, xLabel(tick))),
      marked !== undefined && upright("marked", marked),
      series.map(({ values, format }, s) => svg("g", { class: `series-${s}` },
        axes[s].ticks.map((tick) => svg("text",
          { x: s ? right + 6 : left - 6, y: axes[s].y(tick) + 4, "text-anchor": s ? "start" : "end" }, format(tick))),
        svg("polyline", { points: xs.map((at, i) => `${x(at)},${axes[s].y(values[i])}`).join(" ") }),
        xs.length <= 50 && xs.map((at, i) => svg("circle", { class: "dot", cx: x(at), cy: axes[s].y(values[i]), r: 2.5 })))),
      cursor);
  });
  select(current);
  const label = `${series.map(({ name }) => name).join(" and ")} by ${xName}. The arrow keys read off values.`;
  const onkeydown = (event) => onArrows(event, current, xs.length, select);
  return html("figure", { tabindex: 0, "aria-label": label, onkeydown }, readout, frame);
}

/** Calls go(place) for the arrow keys, Home and End. */
function onArrows(event, current, count, go) {
  const [before, after] = [current - 1, current + 1];
  const next = { ArrowUp: before, ArrowLeft: before, ArrowDown: after, ArrowRight: after, Home: 0, End: count - 1 }[event.key];
  if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (next >= 0 && next < count) go(next);
}
