// Draws one node or group. Its look is all in attributes, so that an exported picture needs no stylesheet.
import type { Colouring } from "./colouring.js";
import {
  describe,
  HEAD_HEIGHT,
  headLine,
  type ItemsByName,
  type Line,
  printable,
  ROW_HEIGHT,
  shapeText,
  TEXT_INSET,
  TITLE_SIZE,
  TOGGLE_WIDTH,
  weightLines,
} from "./labels.js";
import type { Box } from "./layout.js";
import { isGroup, type Part } from "./parts.js";

export interface Look {
  items: ItemsByName;
  colouring: Colouring;
  selection: string | undefined;
}

type BoxProps = Look & { box: Box };

const CORNER = 6;
const NOT_RUN_OPACITY = 0.45;

/** The attributes of something that selects an item when it is pressed. Its title is its name. */
function selects(name: string | undefined, { items, selection }: Look) {
  const item = name === undefined ? undefined : items.get(name);
  if (!item) return {};
  return {
    role: "button",
    "aria-pressed": name === selection,
    "data-name": name,
  } as const;
}

function toggles({ part, open }: Box) {
  return { role: "button", "aria-expanded": open, "data-group": part.id } as const;
}

const groupLabel = ({ title, name = "" }: Part) => printable(`Group ${title} ${name}`.trim());

function Note({ line, x, y, ink }: { line: Line; x: number; y: number; ink?: string }) {
  return (
    <text x={x} y={y} text-anchor="end" fill={ink ?? "var(--graph-note)"}>
      {line.note}
    </text>
  );
}

function Head(props: BoxProps) {
  const { box, items, colouring } = props;
  const { part, width, open } = box;
  const line = headLine(part, items);
  const paint = open && part.kind === "scope" ? undefined : colouring.paintOf(part);
  const isPill = part.kind === "input" || part.kind === "variable";
  const item = part.name === undefined ? undefined : items.get(part.name);
  const isGenerated = item?.generated;
  const ink = paint?.ink ?? (part.kind === "variable" ? "var(--graph-note)" : "var(--text)");
  const action = part.name === undefined && isGroup(part) ? toggles(box) : selects(part.name, props);
  return (
    <g {...action}>
      <title>{item ? describe(item) : isGroup(part) ? groupLabel(part) : line.text}</title>
      <rect
        width={width}
        height={HEAD_HEIGHT}
        rx={isPill ? HEAD_HEIGHT / 2 : CORNER}
        fill={paint?.fill ?? (isGroup(part) ? "var(--graph-group)" : "var(--graph-node)")}
        stroke={isGenerated ? "var(--caution)" : open ? "var(--border)" : "var(--graph-outline)"}
        stroke-dasharray={isGenerated ? "4 3" : undefined}
      />
      <text
        x={isPill ? width / 2 : isGroup(part) ? TOGGLE_WIDTH : TEXT_INSET}
        y={17}
        text-anchor={isPill ? "middle" : undefined}
        font-size={TITLE_SIZE}
        fill={ink}
      >
        {line.text}
      </text>
      <Note line={line} x={width - TEXT_INSET} y={17} ink={paint?.ink} />
      {isGroup(part) && (
        <path d={open ? "M9 11l4 4 4-4" : "M11 9l4 4-4 4"} fill="none" stroke={ink} stroke-width={1.5} />
      )}
    </g>
  );
}

function Weight(props: BoxProps & { line: Line; row: number }) {
  const { box, line, row, items, selection } = props;
  const item = line.name === undefined ? undefined : items.get(line.name);
  const y = HEAD_HEIGHT + 3 + row * ROW_HEIGHT;
  const fill = item && item.name === selection ? "var(--selection)" : "var(--graph-node)";
  return (
    <g {...selects(line.name, props)}>
      {item && <title>{describe(item)}</title>}
      <rect x={3} y={y} width={box.width - 6} height={ROW_HEIGHT} rx={3} fill={fill} />
      <text x={TEXT_INSET} y={y + 11.5} fill={item?.generated ? "var(--caution)" : "var(--text)"}>
        {line.text}
      </text>
      <Note line={line} x={box.width - TEXT_INSET} y={y + 11.5} />
    </g>
  );
}

/** Beneath a box: the shape on its wire, and the value behind its colour. */
function Caption({ box, items, colouring }: BoxProps) {
  const { results, width, height, part, open } = box;
  const shape = results.length > 1 ? `${results.length} values` : shapeText(items.get(results[0]));
  const value = open && part.kind === "scope" ? undefined : colouring.paintOf(part)?.text;
  return (
    <g stroke="var(--graph-canvas)" stroke-width={3} stroke-linejoin="round" paint-order="stroke">
      <text x={width / 2 + 7} y={height + 13} fill="var(--graph-note)">
        {shape}
      </text>
      {value && (
        <text x={width / 2 - 7} y={height + 13} text-anchor="end" fill="var(--text)">
          {value}
        </text>
      )}
    </g>
  );
}

export function BoxFace(props: BoxProps) {
  const { box, items } = props;
  const { part, x, y, width, faceHeight, open } = box;
  const names = part.name === undefined ? box.results : [part.name];
  const wasRun = names.length === 0 || names.some((name) => items.get(name)?.readable);
  const plate = { width, height: faceHeight, rx: CORNER, stroke: open ? "var(--border)" : "var(--graph-outline)" };
  return (
    <g transform={`translate(${x} ${y})`} opacity={wasRun ? undefined : NOT_RUN_OPACITY}>
      {isGroup(part) && !open && <rect {...plate} x={3} y={-3} fill="var(--graph-group)" />}
      {part.weights.length > 0 && <rect {...plate} fill="var(--graph-node)" />}
      <Head {...props} />
      {isGroup(part) && part.name !== undefined && (
        <rect {...toggles(box)} width={TOGGLE_WIDTH} height={HEAD_HEIGHT} fill="none" pointer-events="all">
          <title>{groupLabel(part)}</title>
        </rect>
      )}
      {weightLines(part, items).map((line, row) => (
        <Weight key={line.name} {...props} line={line} row={row} />
      ))}
      <Caption {...props} />
    </g>
  );
}

export function Frame({ box: { x, y, width, height } }: { box: Box }) {
  const paint = { fill: "var(--graph-note)", "fill-opacity": 0.025, stroke: "var(--border)" };
  return <rect x={x} y={y} width={width} height={height} rx={CORNER} {...paint} />;
}
