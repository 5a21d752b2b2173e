// What the tensor views need of time and space: answers from the worker, and the size of a scrolling frame.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TensorPanelProps } from "../panels.js";
import { Flow } from "./logic/flow.js";
import type { Box } from "./logic/geometry.js";
import { type Reading, readValue, withContext } from "./logic/reading.js";

/** The last reading stays until the next is there, so that nothing flickers. Overtaken answers are dropped. */
export function useReading({ reader, items, selection, showsNodes }: TensorPanelProps): Reading | undefined {
  const [reading, setReading] = useState<Reading>();
  // Items come again with their statistics, which is no reason to read again.
  const flow = useMemo(() => new Flow(items), [reader, items.length, showsNodes]);
  const shownName = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    let wanted = true;
    const show = (next?: Reading) => {
      if (!wanted) return;
      shownName.current = next?.item.name;
      setReading(next);
    };
    const item = flow.item(selection ?? "") ?? items.find(({ aliases }) => aliases.includes(selection ?? ""));
    if (!item) return show();
    readValue(reader, flow, item).then(async (bare) => {
      // Another node's value is shown at once. The same node's waits for its context, which would otherwise blink.
      if (shownName.current !== item.name) {
        show(bare);
        await new Promise(requestAnimationFrame);
      }
      if (wanted) show(await withContext(reader, bare));
    });
    return () => {
      wanted = false;
    };
  }, [flow, selection]);
  return reading;
}

/** The part of a scrolling element that is in view. */
export function useViewport() {
  const frame = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<Box>({ left: 0, top: 0, width: 0, height: 0 });
  const update = () => {
    if (!frame.current) return;
    const { scrollLeft: left, scrollTop: top, clientWidth: width, clientHeight: height } = frame.current;
    const next = { left, top, width, height };
    setView((last) => (String(Object.values(last)) === String(Object.values(next)) ? last : next));
  };
  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const observer = new ResizeObserver(update);
    observer.observe(element);
    element.addEventListener("scroll", update, { passive: true });
    update();
    return () => observer.disconnect();
  }, []);
  return { frame, view, update };
}

/** Scrolls as little as brings `box` into view. */
export function reveal(frame: HTMLElement, { left, top, width, height }: Box) {
  const nearest = (now: number, start: number, size: number, room: number) =>
    Math.min(Math.max(now, start + size - room), start);
  frame.scrollLeft = nearest(frame.scrollLeft, left, width, frame.clientWidth);
  frame.scrollTop = nearest(frame.scrollTop, top, height, frame.clientHeight);
}

/** Makes a key that moves within a tensor do only that, and not step along the graph as well. */
export function onMovingKey(destination: (key: string) => number | undefined, moveTo: (offset: number) => void) {
  return (event: KeyboardEvent) => {
    const offset = event.altKey || event.ctrlKey || event.metaKey ? undefined : destination(event.key);
    if (offset === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    moveTo(offset);
  };
}

/** Lengths as a style. */
export function inPixels(lengths: Partial<Box>): Record<string, string> {
  return Object.fromEntries(Object.entries(lengths).map(([key, length]) => [key, `${length}px`]));
}
