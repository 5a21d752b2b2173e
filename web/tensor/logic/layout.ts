// Which layout a tensor is in: what the nearest operator that names one says, or else a guess.
import type { Item } from "../../panels.js";
import { layoutAxes } from "./axes.js";
import type { Flow } from "./flow.js";

const USUAL: Record<number, string[]> = {
  3: ["NCW", "NWC", "CHW", "HWC", "OIW"],
  4: ["NCHW", "NHWC", "OIHW", "HWIO", "HWOI", "OHWI", "IOHW"],
  5: ["NCDHW", "NDHWC", "NCHWc", "OIDHW", "DHWIO"],
  6: ["OIHWio"],
};

/** Operators whose result's axes mean something else than their operands' do. */
const REARRANGING = /transpose|reshape|layout_transform|conv|dense|matmul|einsum|take|gather|^call$/;

function firstText(item: Item, ...keys: string[]): string | undefined {
  return keys.map((key) => item.attributes[key]).find((value): value is string => typeof value === "string" && !!value);
}

export function resultLayout(item: Item): string | undefined {
  return firstText(item, "dst_layout", "out_layout", "data_layout", "layout");
}

function operandLayout(user: Item, name: string): string | undefined {
  const place = user.inputs.indexOf(name);
  if (place === 0) return firstText(user, "src_layout", "data_layout", "layout");
  return place === 1 ? firstText(user, "kernel_layout") : undefined;
}

const rankOf = (item: Item) => (item.fields?.[0] ?? item).shape?.length;
const keepsAxes = (from: Item, to: Item) => !REARRANGING.test(to.op) && rankOf(from) === rankOf(to);

/** `source` is the node that names it. A guess has none, and "" is no layout. */
export function findLayout(flow: Flow, start: Item, shape: readonly number[]): { layout: string; source?: string } {
  if (shape.length < 3) return { layout: "" };
  for (const item of flow.around(start, keepsAxes)) {
    const result = flow.resultOf(item);
    const claims = [
      { layout: resultLayout(item), source: item.name },
      ...flow.usersOf(item).map((user) => ({ layout: operandLayout(user, item.name), source: user.name })),
      ...(result && result.op !== "call" && !result.inputs.includes(item.name) ? [innerLayout(flow, result)] : []),
    ];
    for (const { layout, source } of claims) if (layout && layoutAxes(layout, shape)) return { layout, source };
  }
  return { layout: shape.length === 4 && shape[3] <= 4 && shape[1] > 4 && shape[2] > 4 ? "NHWC" : "" };
}

function innerLayout(flow: Flow, result: Item) {
  const source = [...flow.around(result, keepsAxes)].find(resultLayout);
  return { layout: source && resultLayout(source), source: source?.name };
}

export function layoutChoices(found: string, rank: number): string[] {
  return [...new Set([found, ...(USUAL[rank] ?? []), ""])];
}
