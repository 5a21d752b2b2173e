// A pad to draw a digit on, beside the class that the network gives it and each layer's answer.
import { useEffect, useState } from "preact/hooks";
import type { Tensor } from "relayscope";
import { digitSide, digitTensor, type Stroke } from "../logic/digits.js";
import { briefNumber } from "../logic/numbers.js";
import type { Store } from "../logic/store.js";
import type { Item } from "../panels.js";
import type { ViewProps } from "../ui/props.js";
import { DigitPad } from "./digit-pad.js";
import { LayerPicture } from "./layer-picture.js";
import { withTensor } from "./sources.js";

const mostLayers = 6;
const classCount = 10;

interface Pad {
  name: string;
  shape: number[];
}

export function isDrawable({ dtype, shape }: Pick<Item, "dtype" | "shape">): boolean {
  const sides = shape?.filter((extent) => typeof extent === "number" && extent !== 1).join();
  return dtype === "float32" && (sides === `${digitSide},${digitSide}` || sides === String(digitSide ** 2));
}

/** The input that the scene's view asks a pad for, if a digit fits it. */
export function findPad(store: Store): Pad | undefined {
  const { view, inputs } = store.scene.value;
  const name = view["inputs.pad"];
  if (typeof name !== "string") return undefined;
  const type =
    store.runs.items.value.find((item) => item.name === name) ??
    (Object.hasOwn(inputs, name) ? inputs[name] : undefined);
  if (!type?.shape || !isDrawable(type)) return undefined;
  return { name, shape: type.shape.map((extent) => (typeof extent === "number" ? extent : 1)) };
}

/** Each value stays until the next run's has come, so that nothing flickers. */
function useValues(store: Store, names: string[]): Map<string, Tensor<"float32">> {
  const reader = store.runs.problem.value ? undefined : store.runs.latest.value?.reader;
  const [values, setValues] = useState(new Map<string, Tensor<"float32">>());
  useEffect(() => {
    let isWanted = true;
    const read = async (name: string) => [name, (await reader?.value(name)) as Tensor<"float32">] as const;
    Promise.all(reader ? names.map(read) : []).then(
      (pairs) => isWanted && setValues(new Map(pairs)),
      () => {},
    );
    return () => {
      isWanted = false;
    };
  }, [reader, names.join()]);
  return values;
}

export function DigitBoard({ store, name, shape }: ViewProps & Pad) {
  const nodes = store.shownItems.value.filter((item) => item.role === "node");
  const isPlain = (item: Item | undefined) => item?.readable && item.dtype === "float32";
  const isPictured = (item: Item) => isPlain(item) && (item.family === "activation" || item.family === "pooling");
  const layers = nodes.filter(isPictured).slice(0, mostLayers);
  const last = nodes.findLast((item) => item.parent === null);
  const result = isPlain(last) ? last : undefined;
  const values = useValues(
    store,
    [...layers, ...(result ? [result] : [])].map((item) => item.name),
  );
  const scores = values.get(result?.name ?? "")?.data;
  const given = store.scene.value.inputs[name] as Tensor | undefined;
  const draw = (strokes: Stroke[], gesture?: string) => {
    const tensor = digitTensor(strokes, shape);
    store.change(withTensor(store.scene.value, name, tensor), 0, gesture);
    return tensor;
  };
  return (
    <div class="digit-board">
      <DigitPad tensor={given} onDraw={draw} />
      <Prediction
        scores={scores?.length === classCount ? [...scores] : undefined}
        isBlank={given?.dtype === "float32" && !given.data.some(Boolean)}
      />
      <div class="digit-layers">
        {layers.map((layer) => (
          <button
            type="button"
            key={layer.name}
            aria-pressed={layer.name === store.selected.value?.name}
            onClick={() => store.select(layer.name)}
          >
            <LayerPicture tensor={values.get(layer.name)} channelsLast={shape.at(-1) === 1} />
            <span>{`${layer.name} ${layer.family === "pooling" ? "pool" : layer.op.split(".").at(-1)}`}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

function Prediction({ scores, isBlank }: { scores: number[] | undefined; isBlank: boolean }) {
  const [least, most] = [Math.min(0, ...(scores ?? [])), Math.max(...(scores ?? []))];
  const best = isBlank ? -1 : (scores?.indexOf(most) ?? -1);
  const areChances = least === 0 && Math.abs((scores ?? []).reduce((sum, score) => sum + score, 0) - 1) < 1e-3;
  const certainty = areChances ? `${(most * 100).toFixed(1)}%` : `score ${briefNumber(most)}`;
  const heightOf = (digit: number) =>
    scores && best >= 0 ? (scores[digit] - least) / (areChances ? 1 : most - least || 1) : 0;
  return (
    <div class="digit-prediction">
      <p>
        <output aria-label="Predicted digit">{best < 0 ? "–" : best}</output>
        <span class="label">{best >= 0 ? certainty : isBlank ? "Draw a digit" : "No class"}</span>
      </p>
      <div class="digit-bars" aria-hidden="true">
        {Array.from({ length: classCount }, (_, digit) => (
          <span key={digit} data-best={digit === best}>
            <i style={{ height: `${heightOf(digit) * 100}%` }} />
            <b>{digit}</b>
          </span>
        ))}
      </div>
    </div>
  );
}
