// What is bound to what, what is generated and what is missing, with the means to change it.

import type { FileEntry, Scene } from "relayscope";
import { fittedType } from "../../common/basics.js";
import { briefShape } from "../logic/numbers.js";
import { without } from "../logic/scenes.js";
import { typingPause } from "../logic/store.js";
import type { Item } from "../panels.js";
import { LinkButton } from "../ui/buttons.js";
import { Select } from "../ui/choices.js";
import { useFirstRows } from "../ui/first-rows.js";
import type { ViewProps } from "../ui/props.js";
import { DigitBoard, findPad } from "./digit-board.js";
import { InputDialog } from "./input-dialog.js";
import { type Source, sourcesOf, withMapping } from "./sources.js";
import { giveFromFile } from "./trial.js";

const largestSeed = 2 ** 31 - 1;
const rowsAtFirst = 40;

const summaryWords = {
  given: "given",
  bound: "bound",
  implied: "implied",
  generated: "generated",
  missing: "without a value",
} as const;

export function InputsPanel({ store }: ViewProps) {
  const run = store.runs.latest.value;
  const parameters = store.runs.items.value.filter((item) => item.role !== "node");
  const sources = run ? sourcesOf(parameters, run) : [];
  const pad = findPad(store);
  const { view } = store.scene.value;
  const hasUnused = Boolean(run?.unused.length);
  // Beside a pad or above an open drawer, the list would leave the source only a few lines.
  const isOpen = Boolean(view["inputs.open"] ?? (hasUnused || run?.misfits.length || !(pad || view.drawer)));
  return (
    <section class="inputs" aria-label="Inputs">
      {pad && <DigitBoard key={store.openings.value} store={store} {...pad} />}
      <h2 class="inputs-bar">
        <button type="button" aria-expanded={isOpen} onClick={() => store.setView({ "inputs.open": !isOpen })}>
          <strong>Inputs and weights</strong>
          {Object.entries(summaryWords).map(([kind, words]) => {
            const count = sources.filter((source) => source.kind === kind).length;
            return count > 0 && <span key={kind} class="origin" data-kind={kind}>{`${count} ${words}`}</span>;
          })}
          {hasUnused && <span class="origin" data-kind="missing">{`${run?.unused.length} unused`}</span>}
        </button>
      </h2>
      {isOpen && (
        <div class="inputs-body">
          <Given store={store} />
          {run && hasUnused && <Unused store={store} entries={run.unused} parameters={parameters} sources={sources} />}
          {parameters.length > 0 && <Parameters store={store} parameters={parameters} sources={sources} />}
        </div>
      )}
      {store.inputRequest.value && <InputDialog store={store} request={store.inputRequest.value} />}
    </section>
  );
}

/** From the scene and not from the run, so that what keeps it from running can be taken out. */
function Given({ store }: ViewProps) {
  const { files, inputs, rename, seed, generate = [] } = store.scene.value;
  const chip = (text: string, rest: Partial<Scene>) => (
    <span class="inputs-chip" key={text}>
      <span class="clipped">{text}</span>
      <button type="button" aria-label={`Remove ${text}`} onClick={() => store.change(rest)}>
        ×
      </button>
    </span>
  );
  const reseed = (input: HTMLInputElement) =>
    input.validity.valid && store.change({ seed: input.valueAsNumber }, typingPause, "seed");
  return (
    <div class="row inputs-given">
      {files.map((file) =>
        chip(file.parameter ? `${file.name} → ${file.parameter}` : file.name, {
          files: files.filter((other) => other !== file),
        }),
      )}
      {Object.entries(rename).map(([key, name]) => chip(`${key} → ${name}`, { rename: without(rename, key) }))}
      {Object.keys(inputs).map((name) => chip(`values of ${name}`, { inputs: without(inputs, name) }))}
      {generate.map((name) => chip(`${name} from the seed`, { generate: generate.filter((other) => other !== name) }))}
      <label class="field" title="Chooses the generated values">
        Seed
        <input
          type="number"
          required
          min={0}
          max={largestSeed}
          value={seed}
          onInput={(event) => reseed(event.currentTarget)}
        />
      </label>
    </div>
  );
}

interface ListProps extends ViewProps {
  parameters: Item[];
  sources: Source[];
}

function Parameters({ store, parameters, sources }: ListProps) {
  // Those that stop the run come first, since a long list is cut short.
  const order = [...parameters.keys()].sort((a, b) => Number(!sources[a].isRefused) - Number(!sources[b].isRefused));
  const { shown, more } = useFirstRows(
    order.map((i) => ({ item: parameters[i], source: sources[i] })),
    rowsAtFirst,
  );
  const generate = (name: string) => store.change({ generate: [...(store.scene.value.generate ?? []), name] });
  return (
    <>
      <table class="inputs-table" aria-label="Parameters">
        <tbody>
          {shown.map(({ item, source }) => (
            <tr key={item.name} data-selected={item.name === store.selected.value?.name}>
              <th scope="row">
                <button type="button" onClick={() => store.select(item.name)}>
                  {item.name}
                </button>
              </th>
              <td class="label" title={item.type}>
                {briefShape(item)}
              </td>
              <td>
                <span class="origin" data-kind={source.kind}>
                  {source.text}
                </span>
              </td>
              <td>
                {source.isRefused && (
                  <LinkButton aria-label={`Generate ${item.name}`} onClick={() => generate(item.name)}>
                    Generate
                  </LinkButton>
                )}
                <LinkButton
                  aria-label={`Set ${item.name}`}
                  onClick={() => {
                    store.inputRequest.value = { name: item.name };
                  }}
                >
                  Set…
                </LinkButton>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

function Unused({ store, entries, parameters, sources }: ListProps & { entries: FileEntry[] }) {
  const { shown, more } = useFirstRows(entries, rowsAtFirst);
  const isTaken = (i: number) => Number(sources[i].kind === "bound" || sources[i].kind === "given");
  const freeFirst = [...parameters.keys()].sort((a, b) => isTaken(a) - isTaken(b));
  const map = (entry: FileEntry, name: string) =>
    store.attempt(() => giveFromFile(store, name, entry.file, (scene) => withMapping(scene, entry, name)));
  const menu = (entry: FileEntry) => {
    const fitting = freeFirst.filter((i) => fittedType(entry, parameters[i]));
    if (fitting.length === 0) return <span class="label">fits no parameter</span>;
    const options = fitting.map(
      (i) => [parameters[i].name, parameters[i].name + (isTaken(i) ? " (has a value)" : "")] as const,
    );
    return (
      <Select
        label={`Bind ${entry.key} to`}
        options={[["", "Bind to…"], ...options]}
        value=""
        onChange={(name) => map(entry, name)}
      />
    );
  };
  return (
    <>
      <table class="inputs-table">
        <caption>Tensors that no parameter took</caption>
        <tbody>
          {shown.map((entry) => (
            <tr key={`${entry.file} ${entry.key}`}>
              <th scope="row" title={entry.file}>
                {entry.key}
              </th>
              <td class="label">{`${briefShape(entry)} ${entry.dtype}`}</td>
              <td>{menu(entry)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
