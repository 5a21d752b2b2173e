// Checking onnxruntime-web: the offer, the check's bar and progress, and what only such a check finds.
import type { UncheckedLayer } from "relayscope";
import { listSome } from "../../common/basics.js";
import type { CheckState } from "../logic/engine-check.js";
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

async function start(store: Store, request: CheckRequest): Promise<void> {
  // The engine knows only the file's layers.
  if (store.hasLayers.value && store.showsNodes.value) store.showNodes(false);
  await store.check.start(request);
  if (store.check.result.value) store.setView({ "graph.colour": "error" });
}

export function EngineOffer({ store }: ViewProps) {
  const obstacle = store.check.obstacle.value;
  return (
    <div class="compare-invitation">
      <h2>Or check onnxruntime-web, layer by layer</h2>
      <p>
        {obstacle !== undefined && !store.runs.busy.value
          ? obstacle
          : "It runs this model on the same values, here in your browser, and is downloaded from this site when you ask."}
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

function groupsOf(layers: UncheckedLayer[], key: "reason" | "op"): [string, UncheckedLayer[]][] {
  const groups = new Map(layers.map((layer) => [layer[key], [] as UncheckedLayer[]]));
  for (const layer of layers) groups.get(layer[key])?.push(layer);
  return [...groups];
}

/** A line for each reason, with those that ran on the CPU first. */
export function UncheckedLayers({ store, result }: ViewProps & { result: CheckResult }) {
  const ordered = result.unchecked.toSorted((a, b) => Number(a.device === null) - Number(b.device === null));
  return (
    <>
      {groupsOf(ordered, "reason").map(([reason, layers]) => {
        const ops = groupsOf(layers, "op").toSorted(([, a], [, b]) => b.length - a.length);
        return (
          <details key={reason} class="compare-unchecked">
            <summary>
              <strong>Not checked</strong> {listSome(ops.map(([op, { length }]) => `${length} ${op}`))}:{" "}
              {layers.length > 1 ? reason.replace(/\bit (?=ran|lies)/, "each ") : reason}.
            </summary>
            <div class="compare-outputs">
              <LayerLinks store={store} names={layers.map(({ name }) => name)} />
            </div>
          </details>
        );
      })}
    </>
  );
}
