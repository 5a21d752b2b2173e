// The surface that a digit is drawn on.
import { useRef, useState } from "preact/hooks";
import type { Tensor } from "relayscope";
import { digitSide, type Point, type Stroke, sampleDigits } from "../logic/digits.js";
import { LinkButton } from "../ui/buttons.js";

interface Props {
  /** The input as it is now. */
  tensor: Tensor | undefined;
  /** Gives the tensor that the strokes became. */
  onDraw(strokes: Stroke[], gesture?: string): Tensor;
}

/** Closer points add nothing at 28 × 28. */
const leastStep = 1.5;

function pointOf(event: PointerEvent): Point {
  const box = (event.currentTarget as Element).getBoundingClientRect();
  const within = (offset: number, extent: number) => Math.min(100, Math.max(0, (100 * offset) / extent));
  return [within(event.clientX - box.left, box.width), within(event.clientY - box.top, box.height)];
}

export function DigitPad({ tensor, onDraw }: Props) {
  // The hand's strokes are shown while they are what the input came from. Otherwise its pixels are, and a stroke starts afresh.
  const drawing = useRef<{ strokes: Stroke[]; tensor?: Tensor }>({ strokes: [] });
  const [sample, setSample] = useState(3);
  const strokes = () => (drawing.current.tensor === tensor ? drawing.current.strokes : []);
  const draw = (next: Stroke[]) => {
    drawing.current = { strokes: next, tensor: onDraw(next, next.length > 0 ? "drawing" : undefined) };
  };
  const begin = (event: PointerEvent) => {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    draw([...strokes(), [pointOf(event)]]);
  };
  const extend = (event: PointerEvent) => {
    const all = drawing.current.strokes;
    const [stroke, point] = [all.at(-1), pointOf(event)];
    if (!stroke || !(event.currentTarget as Element).hasPointerCapture(event.pointerId)) return;
    const [x, y] = stroke[stroke.length - 1];
    if (Math.hypot(point[0] - x, point[1] - y) >= leastStep) draw([...all.slice(0, -1), [...stroke, point]]);
  };
  const showNextSample = () => {
    const next = (sample + 1) % sampleDigits.length;
    setSample(next);
    onDraw(sampleDigits[next]);
  };
  return (
    <div class="row digit-pad">
      <svg viewBox="0 0 100 100" role="img" aria-label="Drawing pad" onPointerDown={begin} onPointerMove={extend}>
        {strokes().length === 0 && tensor?.dtype === "float32" && <Pixels ink={tensor.data} />}
        {strokes().map((stroke, i) => (
          <polyline key={i} points={[stroke[0], ...stroke].join(" ")} />
        ))}
      </svg>
      <span class="label">Draw here</span>
      <LinkButton onClick={() => draw([])}>Clear</LinkButton>
      <LinkButton aria-label="Next sample digit" onClick={showNextSample}>
        Next
      </LinkButton>
    </div>
  );
}

function Pixels({ ink }: { ink: Float32Array }) {
  return (
    <g transform={`scale(${100 / digitSide})`} shape-rendering="crispEdges">
      {[...ink.subarray(0, digitSide ** 2)].map(
        (level, i) =>
          level > 0 && (
            <rect key={i} x={i % digitSide} y={Math.floor(i / digitSide)} width="1" height="1" opacity={level} />
          ),
      )}
    </g>
  );
}
