// Checking onnxruntime-web: the offer, the check's bar and progress, and what only such a check finds.
import type { UncheckedLayer } from "relayscope";
import type { CheckState } from "../logic/engine-check.js";
import { countOf } from "../logic/numbers.js";
import type { Store } from "../logic/store.js";
import { sentence } from "../logic/words.js";
import type { Backend } from "../onnxruntime/messages.js";
import type { CheckRequest, CheckResult } from "../protocol.js";
import { Button, LinkButton } from "../ui/buttons.js";
import { Segments } from "../ui/choices.js";
import { useFirstRows } from "../ui/first-rows.js";
import type { ViewProps } from "../ui/props.js";
import { IsolateBox, ToleranceFields } from "./tolerances.js";

const BACKENDS: [Backend, string][] = [
  ["webgpu", "WebGPU"],
  ["wasm", "WebAssembly"],
];

const LAYERS_AT_FIRST = 6;

function start(store: Store, request: CheckRequest): void {
  // The engine knows only the file's layers.
  if (store.hasLayers.value && store.showsNodes.value) store.showNodes(false);
  store.setView({ "graph.colour": "error" });
  store.check.start(request);
}

export function EngineOffer({ store }: ViewProps) {
  const obstacle = store.check.obstacle.value;
  return (
    <div class="compare-invitation">
      <h2>Or check onnxruntime-web, layer by layer</h2>
      <p>
        {obstacle !== undefined && !store.runs.busy.value
          ? obstacle
          : "It runs this model on the same values, here in your browser. It is a large download from this site."}
      </p>
      <div class="compare-bar">
        {BACKENDS.map(([backend, title]) => (
          <Button key={backend} disabled={obstacle !== undefined} onClick={() => start(store, { backend })}>
            Check on {title}
          </Button>
        ))}
      </div>
    </div>
  );
}

export function EngineBar({ store, request }: ViewProps & { request: CheckRequest }) {
  const result = store.check.result.value;
  const change = (changes: Partial<CheckRequest>) => start(store, { ...request, ...changes });
  return (
    <div class="compare-bar">
      <h2>
        Against {result?.engine ?? "onnxruntime-web"}
        {result?.adapter && ` on ${result.adapter}`}
      </h2>
      <Segments
        label="Back end"
        options={BACKENDS}
        value={request.backend}
        onChange={(backend) => change({ backend })}
      />
      <ToleranceFields values={request} onChange={change} />
      <IsolateBox values={request} onChange={change} />
      <Button onClick={() => store.check.close()}>Remove</Button>
    </div>
  );
}

interface StatusProps extends ViewProps {
  request: CheckRequest;
  state: Exclude<CheckState, { kind: "done" }>;
}

export function EngineStatus({ store, request, state }: StatusProps) {
  if (state.kind === "working") {
    const { progress } = state;
    const amount = progress && progress.total > 1 ? { value: progress.done, max: progress.total } : {};
    return (
      <p class="drawer-note analysis-status">
        <span role="status">{progress?.phase ?? "Loading onnxruntime-web"}…</span>
        <progress key={progress?.phase} aria-label="Progress of the check" {...amount} />
        <Button onClick={() => store.check.cancel()}>Cancel</Button>
      </p>
    );
  }
  const obstacle = store.runs.busy.value ? undefined : store.check.obstacle.value;
  const idle = state.kind === "cancelled" ? "The check was cancelled." : "The run has changed since the check.";
  return (
    <div>
      {state.kind === "failed" && (
        <p class="notice error" role="alert">
          <strong>Not compared</strong>
          {sentence(state.problem)}
        </p>
      )}
      <p class="drawer-note analysis-status">
        {state.kind !== "failed" && <span role="status">{obstacle ?? idle}</span>}
        <Button disabled={store.check.obstacle.value !== undefined} onClick={() => start(store, request)}>
          Check again
        </Button>
      </p>
    </div>
  );
}

function LayerLinks({ store, names }: ViewProps & { names: string[] }) {
  const { shown, more } = useFirstRows(names, LAYERS_AT_FIRST);
  return (
    <>
      <ul>
        {shown.map((name) => (
          <li key={name}>
            <LinkButton onClick={() => store.select(name)}>{name}</LinkButton>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function HiddenFault({ store, result: { hidden } }: ViewProps & { result: CheckResult }) {
  if (!hidden || hidden.layers.length === 0) return null;
  return (
    <section class="compare-outputs" aria-label="Wrong only when not exposed">
      <h3 data-differs>Wrong only when not exposed</h3>
      <LayerLinks store={store} names={hidden.layers} />
    </section>
  );
}

export function UncheckedLayers({ store, result: { unchecked, status } }: ViewProps & { result: CheckResult }) {
  if (unchecked.length === 0) return null;
  const groups = new Map<string, UncheckedLayer[]>();
  for (const layer of unchecked) groups.get(layer.reason)?.push(layer) ?? groups.set(layer.reason, [layer]);
  return (
    <details class="compare-unchecked" open={status === "partial" || undefined}>
      <summary>{countOf(unchecked.length, "layer")} not checked</summary>
      {[...groups].map(([reason, layers]) => (
        <section key={reason} class="compare-outputs" aria-label={reason}>
          <h3>{sentence(reason[0].toUpperCase() + reason.slice(1))}</h3>
          <LayerLinks store={store} names={layers.map(({ name }) => name)} />
        </section>
      ))}
    </details>
  );
}
