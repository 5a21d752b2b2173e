// The kernel that does the selected node's work, as TE and as TIR.
import { useMemo } from "preact/hooks";
import type { NodeLines } from "relayscope";
import { sentence } from "../logic/words.js";
import type { ListingLine } from "../protocol.js";
import { python } from "../source/language.js";
import { Select } from "../ui/choices.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { Listing } from "./listing.js";

const stepTitles = { plain: "Plain loops", inlined: "Inlined", scheduled: "Scheduled" };

function linesOf(text = "", owners: NodeLines = {}): ListingLine[] {
  const lines: ListingLine[] = text
    .trimEnd()
    .split("\n")
    .map((line) => ({ text: line }));
  for (const [node, numbers] of Object.entries(owners)) {
    for (const line of numbers.map((number) => lines[number - 1])) line.nodes = [...(line.nodes ?? []), node];
  }
  return lines;
}

export function LoweredListings({ store }: ViewProps) {
  const [run, name] = [store.runs.latest.value, store.selectedNode.value?.name ?? ""];
  const { value: kernel, error } = useLatest(
    useOutcome(() => run && store.engine.call("kernel", { run: run.id, name }), [run, name]),
  );
  const step = kernel?.steps.find((one) => one.name === store.view.value["pipeline.step"]) ?? kernel?.steps.at(0);
  // By their texts, so that a listing holds still while the selection moves within it.
  const te = useMemo(() => linesOf(kernel?.te, kernel?.lines.te), [run, kernel?.name, kernel?.te]);
  const tir = useMemo(() => linesOf(step?.text, step?.lines), [run, kernel?.name, step?.text]);
  if (!kernel) {
    const note = error === undefined ? kernel === null && "Select an operator to see its TE and TIR." : sentence(error);
    return (
      <section aria-label="TE and TIR">
        <h3>TE and TIR</h3>
        <p class="drawer-note">{note}</p>
      </section>
    );
  }
  const listing = { language: python, wraps: true, selection: name, onSelect: store.selectNode };
  return (
    <>
      <section aria-label="TE">
        <h3 title={kernel.name}>TE of {kernel.name}</h3>
        <Listing label="TE of the kernel" lines={te} {...listing} />
      </section>
      <section aria-label="TIR">
        <h3>TIR</h3>
        <Select
          class="button"
          label="Step of lowering"
          title={step?.summary}
          options={kernel.steps.map((one) => [one.name, stepTitles[one.name]])}
          value={step?.name ?? ""}
          onChange={(to) => store.setView({ "pipeline.step": to })}
        />
        <Listing label="TIR of the kernel" lines={tir} {...listing} />
      </section>
    </>
  );
}
