// The fields that say how closely two sides must agree.
import type { CompareOptions } from "relayscope";
import { Checkbox } from "../ui/choices.js";

type Options = Pick<CompareOptions, "rtol" | "atol" | "steps" | "isolate">;

interface Props {
  values: Options;
  onChange(changes: Options): void;
}

const TOLERANCES = [
  ["rtol", "How far a float may be off, as a share of its size"],
  ["atol", "How far a float may be off besides"],
  ["steps", "How far an integer may be off"],
] as const;

export const ToleranceFields = ({ values, onChange }: Props) => (
  <>
    {TOLERANCES.map(([key, title]) => (
      <label key={key} class="field" title={title}>
        {key}
        <input
          type="number"
          min={0}
          step={key === "steps" ? 1 : "any"}
          placeholder="auto"
          defaultValue={values[key]}
          key={values[key]}
          onChange={({ currentTarget: input }) =>
            input.validity.valid && onChange({ [key]: input.value === "" ? undefined : input.valueAsNumber })
          }
        />
      </label>
    ))}
  </>
);

export const IsolateBox = ({ values, onChange }: Props) => (
  <Checkbox
    label="Isolate"
    title="Runs each node on the reference's inputs, and judges its own error alone"
    isOn={values.isolate ?? false}
    onChange={(isolate) => onChange({ isolate })}
  />
);
