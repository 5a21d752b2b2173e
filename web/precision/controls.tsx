// Choosing the target, the inputs and the tolerance.
import { defaultTolerances } from "relayscope";
import { normalisationNames, resizingNames } from "../../common/images.js";
import type { ImageChoices } from "../../common/pictures/prepare.js";
import { arrivalOf, baseName } from "../logic/files.js";
import { countOf } from "../logic/numbers.js";
import { Menu, Segments } from "../ui/choices.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";
import { receiveForPrecision } from "./arrivals.js";
import { choosingOf } from "./choosing.js";
import { TARGETS } from "./settings.js";

const inPercent = (share?: number) => (share === undefined ? undefined : String(Number((100 * share).toPrecision(12))));

export function Controls({ store }: ViewProps) {
  const choosing = choosingOf(store);
  const { to, other, tolerance } = choosing.settings.value;
  const isWorking = choosing.work.value !== undefined;
  const canStart = store.runs.sound.value !== undefined && (to !== "other" || other !== undefined);
  const usual = to === "other" ? choosing.study.value?.report.tolerance : defaultTolerances[to];
  const setTolerance = (input: HTMLInputElement) =>
    input.validity.valid &&
    store.setView({ "precision.tolerance": input.value === "" ? "" : input.valueAsNumber / 100 });
  return (
    <div class="compare-bar precision-bar">
      <Segments
        label="Target"
        options={TARGETS.map((target) => [target, target === "other" ? "Converted model" : target])}
        value={to}
        onChange={(target) => store.setView({ "precision.target": target })}
      />
      {to === "other" && (
        <FileButton
          multiple
          title="The converted model, with any external data"
          onPick={(files) => receiveForPrecision(store, files.map(arrivalOf), true)}
        >
          <span class="clipped">
            {other ? (typeof other.model === "string" ? "Relay text" : other.model.name) : "Choose the model…"}
          </span>
        </FileButton>
      )}
      <Inputs store={store} />
      <label class="field" title="The error that any output may have on any input, as a share of its norm">
        Tolerance
        <input
          type="number"
          min={Number.EPSILON}
          step="any"
          placeholder={inPercent(usual) ?? "auto"}
          defaultValue={inPercent(tolerance)}
          key={tolerance}
          onChange={(event) => setTolerance(event.currentTarget)}
        />
        %
      </label>
      <button
        type="button"
        class={isWorking || choosing.study.value ? "button" : "button primary"}
        disabled={!isWorking && !canStart}
        onClick={() => (isWorking ? choosing.cancel() : choosing.analyse())}
      >
        {isWorking ? "Cancel" : "Analyse"}
      </button>
    </div>
  );
}

function Inputs({ store }: ViewProps) {
  const { samples, hasImages } = choosingOf(store);
  const files = samples.value;
  const pick = (picked: File[]) => receiveForPrecision(store, picked.map(arrivalOf));
  const text = files.length === 1 ? baseName(files[0].name) : countOf(files.length, "file");
  return (
    <fieldset class="precision-inputs" aria-label="Inputs for the analysis">
      <span class="label">Inputs</span>
      {files.length === 0 ? (
        <span>this run's</span>
      ) : (
        <span class="inputs-chip">
          <span class="clipped">{text}</span>
          <button
            type="button"
            aria-label={`Remove ${text}`}
            onClick={() => {
              samples.value = [];
            }}
          >
            ×
          </button>
        </span>
      )}
      <FileButton multiple onPick={pick}>
        Files…
      </FileButton>
      <FileButton folder onPick={pick}>
        Folder…
      </FileButton>
      {hasImages.value && <ImageMenus store={store} />}
    </fieldset>
  );
}

function ImageMenus({ store }: ViewProps) {
  const { settings, layouts } = choosingOf(store);
  const menu = (label: string, key: keyof ImageChoices, options: [string, string][]) => (
    <Menu
      label={label}
      options={options}
      value={settings.value.image?.[key] ?? options[0]?.[0]}
      onChange={(choice) => {
        store.imageChoices.value = { ...store.imageChoices.value, [key]: choice };
      }}
    />
  );
  return (
    <>
      {menu("Resize", "resize", Object.entries(resizingNames))}
      {menu("Normalisation", "normalise", Object.entries(normalisationNames))}
      {menu(
        "Layout",
        "layout",
        layouts.value.map((layout) => [layout, layout]),
      )}
    </>
  );
}
