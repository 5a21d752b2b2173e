// The surface that the graph is drawn on. It owns the camera, so that panning draws nothing else again.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Look } from "./boxes.js";
import * as cameras from "./camera.js";
import { type Camera, LEGIBLE_SCALE, type Point, type Size } from "./camera.js";
import { IconButton } from "./controls.js";
import { type Gestures, watchGestures } from "./gestures.js";
import type { Box, Layout } from "./layout.js";
import type { Direction } from "./navigation.js";
import type { Part } from "./parts.js";
import { type Focus, Outline, Picture } from "./picture.js";

export interface CanvasProps extends Look {
  layout: Layout;
  focus: Focus | undefined;
  /** Changes when another model is shown, and the camera starts again. */
  model: unknown;
  /** Changes when the selection should be brought into view. */
  summons: unknown;
  onSelect(name: string): void;
  onToggle(group: Part): void;
  onStep(direction: Direction): void;
  /** Opens or closes the group at the selection. */
  onEnter(): void;
  children: ComponentChildren;
}

const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
const MOST_DETAILED_BOXES = 1200;
const ARROWS: Record<string, [Direction, number, number] | undefined> = {
  ArrowUp: ["up", 0, 1],
  ArrowDown: ["down", 0, -1],
  ArrowLeft: ["left", 1, 0],
  ArrowRight: ["right", -1, 0],
};
const HELP =
  "Arrow keys step along the data flow, and pan with Shift. Plus and minus zoom, 0 fits, Enter opens or closes a group.";

function useSize(surface: { current: HTMLElement | null }): Size | undefined {
  const [size, setSize] = useState<Size>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0 && contentRect.height > 0)
        setSize({ width: contentRect.width, height: contentRect.height });
    });
    if (surface.current) observer.observe(surface.current);
    return () => observer.disconnect();
  }, [surface]);
  return size;
}

/** What the camera was last set for. */
interface Shot extends Pick<CanvasProps, "layout" | "model" | "summons"> {
  camera: Camera;
  screen: Size;
  /** A box that is to stay where it is on the screen through the next layout. */
  anchor?: Box;
}

function nextCamera(last: Shot | undefined, { layout, model, summons, focus }: CanvasProps, screen: Size): Camera {
  const isNew = !last || last.model !== model;
  let camera = isNew ? cameras.home(layout, screen) : last.camera;
  if (!isNew && last.screen !== screen) camera = cameras.resize(camera, last.layout, last.screen, screen);
  if (!isNew && last.layout !== layout) {
    camera = cameras.follow(camera, last.layout, layout, screen, last.anchor);
  }
  if (focus && (isNew || last.summons !== summons)) camera = cameras.reveal(camera, focus.box, layout, screen);
  return cameras.confine(camera, layout, screen);
}

function Drawing({ camera, screen, ...props }: CanvasProps & { camera: Camera; screen: Size }) {
  const { layout, items, colouring, selection, focus } = props;
  const { x, y, width, height } = cameras.regionToDraw(camera, screen);
  const isLegible = camera.scale >= LEGIBLE_SCALE;
  const grain = 2 ** Math.round(Math.log2(1.5 / camera.scale));
  // Preact leaves a subtree alone when it is given the very same element again.
  const picture = useMemo(() => {
    const region = { x, y, width, height };
    const boxes = layout.boxes.filter((box) => cameras.overlaps(box, region));
    const drawn = { boxes, wires: cameras.wiresIn(layout.wires, region), items, colouring, selection, focus };
    return isLegible && boxes.length <= MOST_DETAILED_BOXES ? (
      <Picture {...drawn} />
    ) : (
      <Outline {...drawn} grain={grain} />
    );
  }, [x, y, width, height, isLegible, grain, layout, items, colouring, selection, focus]);
  return (
    <svg role="none">
      <g transform={`translate(${camera.x} ${camera.y}) scale(${camera.scale})`}>{picture}</g>
    </svg>
  );
}

export function Canvas(props: CanvasProps) {
  const { layout, model, summons } = props;
  const surface = useRef<HTMLDivElement>(null);
  const screen = useSize(surface);
  const shot = useRef<Shot>(undefined);
  const [, redraw] = useState<Camera>();
  if (screen) {
    const anchor = shot.current?.layout === layout ? shot.current.anchor : undefined;
    shot.current = { camera: nextCamera(shot.current, props, screen), layout, model, summons, screen, anchor };
  }

  const move = (change: (camera: Camera, screen: Size) => Camera) => {
    if (!shot.current) return;
    shot.current.camera = change(shot.current.camera, shot.current.screen);
    redraw(shot.current.camera);
  };
  const pan = (dx: number, dy: number) => move((camera) => ({ ...camera, x: camera.x + dx, y: camera.y + dy }));
  const zoom = (factor: number, at?: Point) =>
    move((camera, size) => cameras.zoom(camera, factor, at ?? { x: size.width / 2, y: size.height / 2 }, layout, size));
  const fit = () => move((_, size) => cameras.fit(layout, size));

  const tap = (target: Element, at: Point) => {
    const { name, group } = target.closest<SVGElement>("[data-name], [data-group]")?.dataset ?? {};
    const box = layout.boxes.find(({ part }) => part.id === group && part.children.length > 0);
    if (name !== undefined) props.onSelect(name);
    else if (box && shot.current) {
      shot.current.anchor = box;
      props.onToggle(box.part);
    } else move((camera, size) => (camera.scale < LEGIBLE_SCALE ? cameras.closeIn(camera, at, layout, size) : camera));
  };

  const gestures = useRef<Gestures>({ pan, zoom, tap });
  Object.assign(gestures.current, { pan, zoom, tap });
  useLayoutEffect(() => {
    const watching = new AbortController();
    if (surface.current) watchGestures(surface.current, gestures.current, watching.signal);
    return () => watching.abort();
  }, []);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) pan(arrow[1] * PAN_STEP, arrow[2] * PAN_STEP);
    else if (arrow) props.onStep(arrow[0]);
    else if (event.key === "+" || event.key === "=") zoom(ZOOM_STEP);
    else if (event.key === "-") zoom(1 / ZOOM_STEP);
    else if (event.key === "0") fit();
    else if (event.key === "Enter") props.onEnter();
    else return;
    event.preventDefault();
  };

  return (
    <div class="graph-stage">
      <div
        ref={surface}
        class="graph-canvas"
        role="application"
        aria-label="Data flow"
        aria-description={HELP}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it is worked by the keyboard
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {shot.current && <Drawing {...props} camera={shot.current.camera} screen={shot.current.screen} />}
      </div>
      {props.children}
      <div class="graph-zoom">
        <IconButton label="Zoom in" onClick={() => zoom(ZOOM_STEP)} />
        <IconButton label="Zoom out" onClick={() => zoom(1 / ZOOM_STEP)} />
        <IconButton label="Fit to view" onClick={fit} />
      </div>
    </div>
  );
}
