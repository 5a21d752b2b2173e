// Which part of the graph is in view, and how large.
import type { Box, Layout, Rectangle, Wire } from "./layout.js";
import type { Part } from "./parts.js";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** The graph's point `p` is drawn at `p * scale + (x, y)`. */
export interface Camera extends Point {
  scale: number;
}

const LARGEST_SCALE = 3;
/** Below this the words cannot be read, and only outlines are drawn. */
export const LEGIBLE_SCALE = 0.3;
/** The least that the graph chooses by itself. */
const COMFORTABLE_SCALE = 0.75;
const MARGIN = 48;

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
const fittingScale = (graph: Size, screen: Size) =>
  Math.min(1, screen.width / graph.width, Math.max(screen.height - MARGIN, 1) / graph.height);

function centreOn({ x, y }: Point, scale: number, screen: Size): Camera {
  return { x: screen.width / 2 - x * scale, y: screen.height / 2 - y * scale, scale };
}

export function fit(graph: Size, screen: Size): Camera {
  return centreOn({ x: graph.width / 2, y: graph.height / 2 + 8 }, fittingScale(graph, screen), screen);
}

/** The whole graph if it can be read so, and otherwise its beginning. */
export function home(layout: Layout, screen: Size): Camera {
  if (fittingScale(layout, screen) >= COMFORTABLE_SCALE) return fit(layout, screen);
  const scale = clamp(screen.width / layout.width, COMFORTABLE_SCALE, 0.9);
  const first = layout.boxes.reduce((top, box) => (box.y < top.y ? box : top));
  const x = layout.width * scale <= screen.width ? layout.width / 2 : first.x + first.width / 2;
  return { ...centreOn({ x, y: 0 }, scale, screen), y: 0 };
}

/** A small graph lies in the middle of its pane, where a drawer that opens would hide it. */
export function resize(camera: Camera, layout: Layout, before: Size, after: Size): Camera {
  const bottom = camera.y + layout.height * camera.scale;
  const isCutOff = camera.y >= 0 && bottom <= before.height && bottom > after.height;
  return isCutOff ? home(layout, after) : { ...camera, x: camera.x + (after.width - before.width) / 2 };
}

/** `at` is on the screen, and stays where it is. */
export function zoom(camera: Camera, factor: number, at: Point, graph: Size, screen: Size): Camera {
  const least = Math.min(camera.scale, LEGIBLE_SCALE / 2, fittingScale(graph, screen));
  const scale = clamp(camera.scale * factor, least, LARGEST_SCALE);
  const ratio = scale / camera.scale;
  return { x: at.x - (at.x - camera.x) * ratio, y: at.y - (at.y - camera.y) * ratio, scale };
}

/** Keeps some of the graph on the screen. */
export function confine({ x, y, scale }: Camera, graph: Size, screen: Size): Camera {
  return {
    x: clamp(x, MARGIN - graph.width * scale, screen.width - MARGIN),
    y: clamp(y, MARGIN - graph.height * scale, screen.height - MARGIN),
    scale,
  };
}

/** Moves as little as shows a box's face, large enough to read. One that is far off is brought to the middle. */
export function reveal(camera: Camera, box: Box, graph: Size, screen: Size): Camera {
  const face = { ...box, height: box.faceHeight };
  const middle = { x: face.x + face.width / 2, y: face.y + face.height / 2 };
  if (camera.scale < LEGIBLE_SCALE) return centreOn(middle, COMFORTABLE_SCALE, screen);
  const { scale } = camera;
  const along = (axis: "x" | "y", side: "width" | "height") => {
    const [start, length, room] = [face[axis] * scale, face[side] * scale, screen[side]];
    const now = start + camera[axis];
    if (now >= 0 && now + length <= room - (axis === "y" ? MARGIN : 0)) return camera[axis];
    const margin = Math.min(2 * MARGIN, (room - length) / 2);
    const near = clamp(now, margin, room - margin - length);
    const wanted = (Math.abs(near - now) > room / 2 ? (room - length) / 2 : near) - start;
    const slack = room - MARGIN - graph[side] * scale;
    return slack < 0 ? clamp(wanted, slack, 0) : wanted;
  };
  return { x: along("x", "width"), y: along("y", "height"), scale };
}

function nearest(boxes: Box[], camera: Camera, at: Point): Box | undefined {
  const [x, y] = [(at.x - camera.x) / camera.scale, (at.y - camera.y) / camera.scale];
  const distance = (box: Box) => (box.x + box.width / 2 - x) ** 2 + (box.y - y) ** 2;
  return boxes.reduce((best, box) => (distance(box) < distance(best) ? box : best), boxes[0]);
}

/** From afar, to the box nearest a point on the screen. */
export function closeIn(camera: Camera, at: Point, layout: Layout, screen: Size): Camera {
  const box = nearest(layout.boxes, camera, at);
  return box ? reveal(camera, box, layout, screen) : camera;
}

/** Through a change of layout, keeps one box still on the screen: `anchor`, or else the one nearest the middle. */
export function follow(camera: Camera, before: Layout, after: Layout, screen: Size, anchor?: Box): Camera {
  const middle = { x: screen.width / 2, y: screen.height / 2 };
  const boxes = new Map(after.boxes.map((box) => [box.part.id, box]));
  const old = anchor ?? nearest(before.boxes, camera, middle);
  if (!old) return camera;
  let part: Part | undefined = old.part;
  while (part && !boxes.has(part.id)) part = part.parent;
  const now = part && boxes.get(part.id);
  if (!now) return camera;
  const [dx, dy] = [old.x + old.width / 2 - (now.x + now.width / 2), old.y - now.y];
  return { x: camera.x + dx * camera.scale, y: camera.y + dy * camera.scale, scale: camera.scale };
}

/** The region to draw: what is on the screen and some more, in steps, so that most moves leave it as it was. */
export function regionToDraw({ x, y, scale }: Camera, screen: Size): Rectangle {
  const step = 2 ** Math.round(Math.log2(256 / scale));
  const [left, top] = [Math.floor(-x / scale / step) - 1, Math.floor(-y / scale / step) - 1];
  const steps = (length: number) => Math.ceil(length / scale / step) + 3;
  return { x: left * step, y: top * step, width: steps(screen.width) * step, height: steps(screen.height) * step };
}

export function overlaps(a: Rectangle, b: Rectangle): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

const MOST_WIRES = 4000;

/** The wires that touch a region. Of too many, those that end in it; if they are still too many, none. */
export function wiresIn(wires: Wire[], { x, y, width, height }: Rectangle): Wire[] {
  const [right, bottom] = [x + width, y + height];
  const touching = wires.filter(
    (wire) => wire.end > y && wire.y1 < bottom && Math.max(wire.x1, wire.x2) > x && Math.min(wire.x1, wire.x2) < right,
  );
  if (touching.length <= MOST_WIRES) return touching;
  const ending = touching.filter((wire) => wire.x2 > x && wire.x2 < right && wire.y2 < bottom);
  return ending.length <= MOST_WIRES ? ending : [];
}
