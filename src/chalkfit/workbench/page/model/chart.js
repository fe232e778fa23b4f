// The explorer's curves. The numbers come from the server; this only places them.

import { shape } from "../shared/dom.js";

const HEIGHT = 190;
const MARGIN = { left: 48, right: 14, top: 8, bottom: 24 };

/** Draws y against x from 0 to `top`, and shades what lies within `middle`. */
export function drawChart(svg, { x, y, window, top, middle, style, isLog }) {
  const width = svg.clientWidth;
  const pad = style === "curve" ? 0 : 0.5;
  const [low, high] = [window[0] - pad, window[1] + pad];
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const scaled = isLog ? Math.log10 : Number;
  const across = (value) => left + ((scaled(value) - scaled(low)) / (scaled(high) - scaled(low))) * (right - left);
  const up = (value) => floor - Math.min((value ?? top) / top, 1) * (floor - MARGIN.top);
  const isInMiddle = (n) => middle && middle[0] <= x[n] && x[n] <= middle[1];
  const points = x.map((value, n) => [across(value), up(y[n])]);

  const parts = [];
  for (const [value, label] of ticks(0, top, 4)) {
    parts.push(shape("path", { class: "grid", d: `M${left} ${up(value)}H${right}` }));
    parts.push(shape("text", { x: left - 6, y: up(value) + 4, "text-anchor": "end" }, label));
  }
  for (const [value, label] of (isLog ? powersOfTen : ticks)(low, high, width / 75, pad * 2)) {
    parts.push(shape("path", { class: "axis", d: `M${across(value)} ${floor}v4` }));
    parts.push(shape("text", { x: across(value), y: floor + 17, "text-anchor": "middle" }, label));
  }
  if (style === "bars") {
    const thickness = Math.min((0.7 * (right - left)) / x.length, 28);
    points.forEach(([at, height], n) => {
      const d = `M${at} ${floor}V${height}`;
      parts.push(shape("path", { class: isInMiddle(n) ? "count" : "count outer", d, "stroke-width": thickness }));
    });
  } else {
    const inner = points.filter((_, n) => isInMiddle(n));
    if (inner.length) {
      parts.push(shape("path", { class: "area", d: `M${inner[0][0]} ${floor}L${inner.join("L")}V${floor}Z` }));
    }
    const moves = points.map(([at, height]) => (style === "steps" ? `H${at}V${height}` : `L${at} ${height}`));
    parts.push(shape("path", { class: "line", d: `M${points[0]}${moves.join("")}` }));
  }
  svg.replaceChildren(...parts, shape("path", { class: "axis", d: `M${left} ${floor}H${right}` }));
}

function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8) * power;
  return multiples(low, high, step).map((value) => [value, spelled(value).replace("-", "−")]);
}

function powersOfTen(low, high, count) {
  const step = Math.ceil((Math.log10(high) - Math.log10(low)) / (1.5 * count)); // Their labels are short.
  const powers = multiples(Math.log10(low), Math.log10(high), step);
  return powers.map((power) => Number(`1e${power}`)).map((value) => [value, spelled(value)]);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

export function spelled(value) {
  const tidy = Number(value.toPrecision(15));
  const isPlain = !tidy || (1e-3 <= Math.abs(tidy) && Math.abs(tidy) < 1e5);
  const short = tidy.toExponential().replace("+", "");
  return isPlain || String(tidy).length <= short.length ? String(tidy) : short;
}
