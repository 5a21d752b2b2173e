// Draws boxes and wires as SVG: in full, or from afar as bare outlines.

import { entry } from "../logic/maps.js";
import { BoxFace, Frame, type Look } from "./boxes.js";
import { NOTE_SIZE } from "./labels.js";
import type { Box, Layout, Wire } from "./layout.js";
import { groupsAround, type Part } from "./parts.js";

const ARROW_LENGTH = 6;

function wirePath({ x1, y1, bend, x2, y2, end, arrow }: Wire): string {
  const stop = arrow ? y2 - ARROW_LENGTH : y2;
  const middle = (bend + stop) / 2;
  return `M${x1} ${y1}V${bend}C${x1} ${stop} ${x2} ${middle - (stop - middle) / 2} ${x2} ${stop}V${arrow ? stop : end}`;
}

function Wires({ wires, colour, width }: { wires: Wire[]; colour: string; width: number }) {
  const arrows = wires.filter((wire) => wire.arrow).map(({ x2, y2 }) => `M${x2} ${y2}l-3.5 -${ARROW_LENGTH + 1}h7z`);
  return (
    <>
      <path d={wires.map(wirePath).join("")} fill="none" stroke={colour} stroke-width={width} />
      <path d={arrows.join("")} fill={colour} />
    </>
  );
}

/** The selected box, and the boxes that it reads. */
export interface Focus {
  box: Box;
  sources: Set<Part>;
}

export function focusOn(part: Part, layout: Layout): Focus {
  return { box: layout.boxOf(part), sources: new Set(part.operands.map((operand) => layout.boxOf(operand).part)) };
}

function wiresOf({ box, sources }: Focus, wires: Wire[]): Wire[] {
  const around = new Set([box.part, ...groupsAround(box.part)]);
  const leadsHere = ({ towards, end }: Wire) => (around.has(towards) || !towards.parent) && end <= box.y + 0.5;
  return wires.filter((wire) => wire.source === box.part || (sources.has(wire.source) && leadsHere(wire)));
}

function Ring({ box: { x, y, width, faceHeight, part } }: { box: Box }) {
  const place = { x: x - 2, y: y - 2, width: width + 4, height: faceHeight + 4, rx: part.kind === "input" ? 15 : 8 };
  return <rect {...place} fill="none" stroke="var(--accent)" stroke-width={2} vector-effect="non-scaling-stroke" />;
}

export interface PictureProps extends Look {
  boxes: Box[];
  wires: Wire[];
  focus?: Focus;
}

export function Picture({ boxes, wires, focus, ...look }: PictureProps) {
  return (
    <g font-family="var(--mono)" font-size={NOTE_SIZE}>
      {boxes.map((box) => box.open && <Frame key={box.part.id} box={box} />)}
      <Wires wires={wires} colour="var(--graph-wire)" width={1.2} />
      {focus && <Wires wires={wiresOf(focus, wires)} colour="var(--accent)" width={1.8} />}
      {boxes.map((box) => (
        <BoxFace key={box.part.id} box={box} {...look} />
      ))}
      {focus && <Ring box={focus.box} />}
    </g>
  );
}

/** One path for each colour. Of boxes of one colour within a square of side `grain`, only one is drawn. */
export function Outline({ boxes, wires, focus, colouring, grain }: PictureProps & { grain: number }) {
  const plain = "var(--graph-outline)";
  const rectangle = ({ x, y, width, height }: Box) => `M${x} ${y}h${width}v${height}h${-width}z`;
  const squares = new Map<string, Map<number, Box>>([[plain, new Map()]]);
  for (const box of boxes) {
    if (box.open) continue;
    const square = Math.round(box.x / grain) * 2 ** 26 + Math.round(box.y / grain);
    entry(squares, colouring.paintOf(box.part)?.fill ?? plain, () => new Map()).set(square, box);
  }
  const frames = boxes.filter((box) => box.open && box.height > 4 * grain);
  const thin = { "vector-effect": "non-scaling-stroke" };
  return (
    <g>
      <path d={frames.map(rectangle).join("")} fill="none" stroke="var(--border)" {...thin} />
      <path d={wires.map(wirePath).join("")} fill="none" stroke="var(--graph-wire)" stroke-width={0.6} {...thin} />
      {[...squares].map(([fill, drawn]) => (
        <path key={fill} d={[...drawn.values()].map(rectangle).join("")} fill={fill} stroke={fill} {...thin} />
      ))}
      {focus && <Ring box={focus.box} />}
    </g>
  );
}
