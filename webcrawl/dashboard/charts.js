import { short } from "./format.js";

const MARGIN = { left: 44, right: 8, top: 10, bottom: 22 };

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function roundCeiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

function clock(time, duration) {
  const format = { hour: "2-digit", minute: "2-digit", hour12: false };
  if (duration < 300) format.second = "2-digit";
  if (duration > 43200) format.weekday = "short";
  return new Date(time * 1000).toLocaleString("en-GB", format);
}

// Over three samples, since commits and samples don't keep step.
export function ratesOf(samples, column) {
  return samples.slice(1).map((sample, index) => {
    const earlier = samples[Math.max(index - 2, 0)];
    return [sample[0], Math.max(sample[column] - earlier[column], 0) / (sample[0] - earlier[0])];
  });
}

// `series` maps a class name to points of [time, value].
export function draw(svg, series) {
  const { width, height } = svg.getBoundingClientRect();
  const points = Object.values(series).flat();
  const [start, end] = [points.at(0)?.[0], points.at(-1)?.[0]];
  if (!(end > start)) {
    const middle = { x: width / 2, y: height / 2, "text-anchor": "middle" };
    svg.replaceChildren(shape("text", middle, "Collecting samples…"));
    return;
  }
  const top = roundCeiling(Math.max(1, ...points.map(([, value]) => value)));
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const x = (time) => left + ((time - start) / (end - start)) * (right - left);
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);

  const shapes = [0, top / 2, top].flatMap((value) => [
    shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
  ]);
  for (const [part, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]]) {
    const time = start + part * (end - start);
    const place = { x: x(time), y: height - 4, "text-anchor": anchor };
    shapes.push(shape("text", place, clock(time, end - start)));
  }
  for (const [name, line] of Object.entries(series)) {
    const path = "M" + line.map(([time, value]) => `${x(time)},${y(value)}`).join("L");
    shapes.push(
      shape("path", { class: `area ${name}`, d: `${path}V${floor}H${left}Z` }),
      shape("path", { class: `line ${name}`, d: path }),
    );
  }
  svg.replaceChildren(...shapes);
}
