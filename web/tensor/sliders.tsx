// Sliders that pick a place on an axis.

import { countText } from "../logic/numbers.js";
import { type Axis, coordinateOn, movedTo } from "./logic/axes.js";

interface SliderProps {
  label: string;
  value: number;
  extent: number;
  onChange(value: number): void;
}

export function Slider({ label, value, extent, onChange }: SliderProps) {
  const onInput = ({ currentTarget: { valueAsNumber } }: { currentTarget: HTMLInputElement }) => {
    if (Number.isInteger(valueAsNumber)) onChange(valueAsNumber);
  };
  const common = { min: 0, max: extent - 1, value, onInput };
  return (
    <div class="tensor-slider">
      <span>{label}</span>
      <input type="range" aria-label={label} {...common} />
      <input type="number" aria-label={label} {...common} />
      <span>of {countText(extent)}</span>
    </div>
  );
}

const TITLES: Record<string, string> = {
  N: "Batch",
  C: "Channel",
  D: "Depth",
  H: "Height",
  W: "Width",
  G: "Group",
  O: "Output",
  I: "Input",
};

export const axisTitle = ({ name }: Axis) => TITLES[name] ?? `Axis ${name}`;

/** A slider for each axis that is held at one place. */
export function Slicer({ axes, cursor, onPick }: { axes: Axis[]; cursor: number; onPick(offset: number): void }) {
  return (
    <>
      {axes.map((axis) => (
        <Slider
          key={axis.name}
          label={axisTitle(axis)}
          value={coordinateOn(axis, cursor)}
          extent={axis.extent}
          onChange={(place) => onPick(movedTo(cursor, axis, place))}
        />
      ))}
    </>
  );
}
