// The bar along the top: open files, the seed, and how the run went.
import { countOf } from "../logic/numbers.js";
import type { State } from "../logic/store.js";
import type { ViewProps } from "./app.js";

const largestSeed = 2 ** 31 - 1;

export function Toolbar({ store, state }: ViewProps) {
  const files = [...(state.modelFile ? [state.modelFile] : []), ...state.tensorFiles];
  const pick = (input: HTMLInputElement) => {
    void store.open([...(input.files ?? [])]);
    input.value = ""; // So that the same file can be picked again.
  };
  const reseed = (input: HTMLInputElement) => input.validity.valid && store.setSeed(input.valueAsNumber);
  return (
    <header class="toolbar">
      <h1>
        <img src="icon.svg" alt="" width="22" height="22" />
        Relayscope
      </h1>
      <label class="button" title="Relay text, .onnx, .params, .npz, .safetensors, or an input as NAME.npy">
        Open files…
        <input class="unseen" type="file" multiple onChange={(event) => pick(event.currentTarget)} />
      </label>
      {files.map((file) => (
        <span class="file" key={file}>
          <span>{file.name}</span>
          <button type="button" aria-label={`Close ${file.name}`} onClick={() => store.close(file)}>
            ×
          </button>
        </span>
      ))}
      <output class="status">{statusOf(state)}</output>
      <label class="field" title="Chooses the generated values">
        Seed
        <input
          type="number"
          required
          min={0}
          max={largestSeed}
          defaultValue={state.seed}
          onInput={(event) => reseed(event.currentTarget)}
        />
      </label>
      <button type="button" class="button run" onClick={() => (state.busy ? store.stop() : store.run())}>
        {state.busy ? "Stop" : "Run"}
      </button>
    </header>
  );
}

function statusOf({ busy, result, problem }: State): string {
  if (busy) return "Running…";
  if (result) return `Ran ${countOf(result.nodeCount, "node")} in ${Math.ceil(result.milliseconds)} ms`;
  return problem ? "Not run" : "";
}
