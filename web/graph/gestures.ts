// Turns the mouse, the wheel and fingers into pans, zooms and taps.
import type { Point } from "./camera.js";

export interface Gestures {
  pan(dx: number, dy: number): void;
  zoom(factor: number, at: Point): void;
  tap(target: Element, at: Point): void;
}

/** A press that moves less than this many pixels is a tap. */
const TAP_SLACK = 5;
const LINE_HEIGHT = 24;

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Listens until `signal` aborts. */
export function watchGestures(surface: HTMLElement, gestures: Gestures, signal: AbortSignal): void {
  const pointers = new Map<number, Point>();
  let dragged = false;
  const on = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    listener: (event: HTMLElementEventMap[Name]) => void,
  ) => surface.addEventListener(name, listener, { signal, passive: false });
  const placeOf = ({ clientX, clientY }: MouseEvent) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };

  on("pointerdown", (event) => {
    if (event.button > 1) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, placeOf(event));
    dragged = pointers.size > 1;
  });
  on("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!before || event.buttons === 0 || (!dragged && distance(before, now) < TAP_SLACK)) return;
    dragged = true;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    gestures.pan((now.x - before.x) / pointers.size, (now.y - before.y) / pointers.size);
    if (!other || distance(before, other) === 0) return;
    gestures.zoom(distance(now, other) / distance(before, other), {
      x: (now.x + other.x) / 2,
      y: (now.y + other.y) / 2,
    });
  });
  for (const name of ["pointerup", "pointercancel"] as const) on(name, (event) => pointers.delete(event.pointerId));
  on("click", (event) => {
    if (!dragged && event.target instanceof Element) gestures.tap(event.target, placeOf(event));
    dragged = false;
  });
  on("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_HEIGHT;
    const [dx, dy] = [-event.deltaX * unit, -event.deltaY * unit];
    // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey) gestures.zoom(Math.exp(Math.max(-30, Math.min(dy, 30)) / 100), placeOf(event));
    else if (event.shiftKey) gestures.pan(dx + dy, 0);
    else gestures.pan(dx, dy);
  });
}
