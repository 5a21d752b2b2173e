// A sheet in colour, on canvases that cover only the part of it that is in view.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { drawOverlay, drawValues } from "./drawing.js";
import { inPixels, reveal, useViewport } from "./hooks.js";
import { boxOf, cellAt, type Geometry, measure, tilesInView } from "./logic/geometry.js";
import type { Picture } from "./logic/paint.js";
import { cellOf, offsetOfCell } from "./logic/sheet.js";

export interface Pointing {
  cursor: number;
  hovered: number | undefined;
  onHover(offset: number | undefined): void;
  onPick(offset: number): void;
  onKeyDown(event: KeyboardEvent): void;
}

interface HeatmapProps extends Picture {
  label: string;
  /** In pixels. */
  tallest: number;
  /** The element to keep in view. */
  anchor: number;
  marks?: readonly number[];
  pointing?: Pointing;
  zoom?: number;
  onZoom?(factor: number): void;
  onOpen?(): void;
}

/** A press that moves further than this pans, and picks nothing. */
const DRAG_PIXELS = 4;

export function Heatmap(props: HeatmapProps) {
  const { values, scale, sheet, label, tallest, anchor, marks, pointing, zoom = 1, onZoom, onOpen } = props;
  const { frame, view, update } = useViewport();
  const [valuesCanvas, overlayCanvas] = [useRef<HTMLCanvasElement>(null), useRef<HTMLCanvasElement>(null)];
  const sheetKey = [sheet.tiles, sheet.rows, sheet.columns, sheet.base];
  const geometry = useMemo(
    () => measure(sheet, Math.max(view.width, 60), tallest, zoom),
    [...sheetKey, view.width, tallest, zoom],
  );
  const stage = { values, scale, sheet, geometry, view };
  const draw = (canvas: HTMLCanvasElement | null, how: (canvas: HTMLCanvasElement) => void) => {
    if (canvas && view.width > 0) how(canvas);
  };
  const { gestures, keptPoint } = usePointer(frame, stage, pointing, onZoom);

  useLayoutEffect(() => {
    const cell = cellOf(sheet, anchor);
    const [element, kept] = [frame.current as HTMLElement, keptPoint.current];
    keptPoint.current = undefined;
    if (kept && kept.width !== geometry.width)
      element.scrollTo(kept.across * geometry.width - kept.x, kept.down * geometry.height - kept.y);
    else if (cell && geometry.pitchY <= tallest && sheet.tiles.extent > 1) {
      const tile = boxOf(geometry, { ...cell, row: 0, column: 0 }, sheet.height, sheet.width);
      reveal(element, { ...tile, top: tile.top - geometry.label, height: tile.height + geometry.label });
    } else if (cell) reveal(element, boxOf(geometry, cell));
    update();
  }, [anchor, geometry.width, geometry.height]);
  useLayoutEffect(
    () => draw(valuesCanvas.current, (canvas) => drawValues(canvas, stage)),
    [values, scale.low, scale.high, scale.signed, geometry, view],
  );
  useLayoutEffect(() => {
    const cursors = pointing ? [pointing.cursor, pointing.hovered ?? pointing.cursor] : [];
    draw(overlayCanvas.current, (canvas) => drawOverlay(canvas, stage, cursors, marks));
  }, [pointing?.cursor, pointing?.hovered, marks, geometry, view]);

  const place = inPixels(view);
  return (
    // biome-ignore lint/a11y/useAriaPropsSupportedByRole: both roles take a label
    // biome-ignore lint/a11y/noStaticElementInteractions: it has handlers only as an application
    <div
      ref={frame}
      class="tensor-map"
      role={pointing ? "application" : "img"}
      aria-label={label}
      tabIndex={0}
      style={inPixels({ height: Math.min(Math.ceil(geometry.height), tallest) })}
      onKeyDown={pointing?.onKeyDown}
      onDblClick={onOpen}
      {...gestures}
    >
      <div
        style={inPixels({
          width: Math.max(Math.floor(geometry.width), view.width),
          height: Math.floor(geometry.height),
        })}
      >
        <canvas ref={valuesCanvas} style={place} />
        <canvas ref={overlayCanvas} style={place} />
        {sheet.tiles.extent > 1 &&
          tilesInView(sheet, geometry, view).map((tile) => <TileLabel key={tile} tile={tile} geometry={geometry} />)}
      </div>
    </div>
  );
}

function TileLabel({ tile, geometry }: { tile: number; geometry: Geometry }) {
  const { left, top } = boxOf(geometry, { tile, row: 0, column: 0 });
  return <span style={inPixels({ left, top: top - geometry.label })}>{tile}</span>;
}

/** Hovering, picking, dragging to pan, and zooming about the pointer. */
function usePointer(
  frame: { current: HTMLElement | null },
  { sheet, geometry }: Picture & { geometry: Geometry },
  pointing?: Pointing,
  onZoom?: (factor: number) => void,
) {
  const press = useRef<{ x: number; y: number; left: number; top: number; dragged: boolean } | undefined>(undefined);
  const keptPoint = useRef<{ x: number; y: number; across: number; down: number; width: number } | undefined>(
    undefined,
  );
  if (!pointing) return { gestures: {}, keptPoint };
  const locate = (event: MouseEvent) => {
    const element = frame.current as HTMLElement;
    const bounds = element.getBoundingClientRect();
    const [x, y] = [event.clientX - bounds.left, event.clientY - bounds.top];
    const [left, top] = [element.scrollLeft, element.scrollTop];
    const cell = x < element.clientWidth && cellAt(sheet, geometry, x + left, y + top);
    return { x, y, left, top, offset: cell ? offsetOfCell(sheet, cell) : undefined };
  };
  const gestures = {
    onPointerDown(event: PointerEvent) {
      press.current = { ...locate(event), dragged: false };
    },
    onPointerMove(event: PointerEvent) {
      const [{ x, y, offset }, start] = [locate(event), press.current];
      if (start && event.buttons === 1 && event.pointerType === "mouse" && offset !== undefined) {
        start.dragged ||= Math.hypot(x - start.x, y - start.y) > DRAG_PIXELS;
        if (start.dragged) frame.current?.scrollTo(start.left + start.x - x, start.top + start.y - y);
      }
      pointing.onHover(offset);
    },
    onPointerLeave: () => pointing.onHover(undefined),
    onClick(event: MouseEvent) {
      const { offset } = locate(event);
      if (offset !== undefined && !press.current?.dragged) pointing.onPick(offset);
    },
    onWheel(event: WheelEvent) {
      if (!onZoom || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      const { x, y, left, top } = locate(event);
      const { width, height } = geometry;
      keptPoint.current = { x, y, across: (x + left) / width, down: (y + top) / height, width };
      onZoom(event.deltaY < 0 ? 1.25 : 0.8);
    },
  };
  return { gestures, keptPoint };
}
