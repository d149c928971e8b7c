// A small line plot.
import { make } from "./dom.mjs";

/** @param {string} title @param {{value: number, marked?: boolean, starts?: boolean}[]} points
 * @param {{top: number, label: (value: number) => string, current?: number, onPick?: (at: number) => void}} axis from 0 up */
export function linePlot(title, points, { top, label, current = -1, onPick }) {
  const x = (/** @type {number} */ at) => `${((100 * (at + 0.5)) / points.length).toFixed(2)}%`;
  const y = (/** @type {number} */ value) => `${(96 - (92 * Math.max(value, 0)) / top).toFixed(2)}%`;
  const upright = (/** @type {number} */ at, /** @type {string} */ kind) =>
    `<line class="${kind}" x1="${x(at)}" x2="${x(at)}" y1="0" y2="100%"/>`;
  const shapes = points.map(({ value, marked, starts }, at) => {
    const from = Math.max(at - 1, 0);
    const line = `<line x1="${x(from)}" y1="${y(points[from].value)}" x2="${x(at)}" y2="${y(value)}"/>`;
    const dot = marked ? `<circle cx="${x(at)}" cy="${y(value)}" r="4"/>` : "";
    return (starts && at ? upright(at - 0.5, "grid") : "") + (at === current ? upright(at, "now") : "") + line + dot;
  });
  const middle = `<line class="grid" x1="0" x2="100%" y1="${y(top / 2)}" y2="${y(top / 2)}"/>`;
  const drawing = Object.assign(make("div", "drawing"), { role: "img", ariaLabel: title });
  drawing.innerHTML = `<svg>${middle}${shapes.join("")}</svg>`;
  drawing.onclick = ({ clientX }) => {
    const { left, width } = drawing.getBoundingClientRect();
    onPick?.(Math.min(Math.floor(((clientX - left) / width) * points.length), points.length - 1));
  };
  const scale = make("div", "scale", ...[top, top / 2, 0].map((value) => make("span", "", label(value))));
  return make("figure", "line-plot", make("figcaption", "", title), scale, drawing);
}
