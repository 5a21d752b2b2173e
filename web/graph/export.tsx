// Writes the whole graph as an SVG file that needs nothing beside it.

import { render } from "preact";
import { entry } from "../logic/maps.js";
import { saveFile } from "../ui/save-file.js";
import type { Look } from "./boxes.js";
import type { Legend } from "./colouring.js";
import type { Layout } from "./layout.js";
import { Outline, Picture } from "./picture.js";

/** Beyond this many boxes the file holds their outlines, since no viewer would open it with their words. */
const MOST_BOXES = 20_000;
const KEY_ROW = 16;
const KEY_WIDTH = 200;

function keyRows({ title, ramp, swatches }: Legend): { fill: string; label: string }[] {
  const ends = ramp && [
    { fill: ramp.colours[0], label: ramp.low },
    { fill: ramp.colours[ramp.colours.length - 1], label: ramp.high },
  ];
  return [...(title ? [{ fill: "none", label: title }] : []), ...(ends ?? swatches)];
}

function Sheet({ layout, look }: { layout: Layout; look: Look }) {
  const { boxes, wires } = layout;
  const rows = keyRows(look.colouring.legend);
  const [width, height] = [Math.max(layout.width, KEY_WIDTH), layout.height + (rows.length + 1) * KEY_ROW];
  const props = { ...look, boxes, wires, selection: undefined };
  return (
    <svg width={width} height={height} viewBox={`0 0 ${width} ${height}`}>
      <title>The model's graph</title>
      <rect width={width} height={height} fill="var(--graph-canvas)" />
      {boxes.length > MOST_BOXES ? <Outline {...props} grain={1} /> : <Picture {...props} />}
      {rows.map(({ fill, label }, i) => (
        <g key={fill} transform={`translate(16 ${layout.height + i * KEY_ROW})`}>
          <rect width={10} height={10} rx={2} fill={fill} />
          <text x={16} y={9} font-family="var(--mono)" font-size={10} fill="var(--text)">
            {label}
          </text>
        </g>
      ))}
    </svg>
  );
}

/** Puts the values that the theme's variables have in `themed` in their places, and drops what only the page needs. */
function detach(svg: Element, themed: Element): void {
  const probe = themed.appendChild(document.createElement("span"));
  const values = new Map<string, string>();
  const resolve = (property: string, value: string) => {
    probe.style.setProperty(property, value);
    return getComputedStyle(probe).getPropertyValue(property);
  };
  for (const element of svg.querySelectorAll("*")) {
    for (const { name, value } of [...element.attributes]) {
      if (/^(role$|aria-|data-)/.test(name)) element.removeAttribute(name);
      else if (value.startsWith("var(")) {
        element.setAttribute(
          name,
          entry(values, value, () => resolve(name === "font-family" ? name : "color", value)),
        );
      }
    }
  }
  probe.remove();
}

export function exportSvg(layout: Layout, look: Look, themed: Element): void {
  const holder = document.createElement("div");
  render(<Sheet layout={layout} look={look} />, holder);
  const [svg] = holder.children;
  detach(svg, themed);
  saveFile(new XMLSerializer().serializeToString(svg), "graph.svg", "image/svg+xml");
}
