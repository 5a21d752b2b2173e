// Gives expressions the layers and tensor names of the file that they stand for.

import { checkOptions, checkString, describe, refuse } from "../checks.js";
import type { Expr } from "./expr.js";
import { checkList } from "./forms.js";
import type { NativeLayer } from "./native.js";
import { checkOperand, checkPairs, engineOf } from "./nodes.js";

/** As an entry of `model.layers`, with expressions in place of the nodes' names. */
export interface LayerInput {
  name: string;
  op: string;
  inputs?: readonly string[];
  outputs?: readonly string[];
  scope?: string;
  /** The name of an earlier layer in the list. */
  parent?: string;
  nodes?: readonly Expr[];
  /** What its name selects, and the name of its output if it has only one. */
  result?: Expr;
}

export function nameLayers(layers: readonly LayerInput[], tensors: readonly (readonly [string, Expr])[] = []): void {
  const used: Expr[] = [];
  const idOf = (expr: unknown, what: string) => used[used.push(checkOperand(expr, what)) - 1].id;
  const namesOf = (names: unknown, what: string) =>
    checkList(names, what, (name) => checkString(name, `each of ${what}`));
  const places = new Map<string, number>();
  const checked = checkList(layers, "the list of layers", (item, place): NativeLayer => {
    const layer = item as LayerInput;
    checkOptions(layer, ["name", "op", "inputs", "outputs", "scope", "parent", "nodes", "result"], "a layer");
    const name = checkString(layer.name, "a layer's name") || refuse("a layer's name is empty");
    const parent =
      layer.parent === undefined
        ? undefined
        : (places.get(layer.parent) ?? refuse(`no layer before ${describe(name)} is called ${describe(layer.parent)}`));
    places.set(name, place);
    return {
      name,
      op: checkString(layer.op, "op"),
      inputs: namesOf(layer.inputs ?? [], "the inputs"),
      outputs: namesOf(layer.outputs ?? [], "the outputs"),
      scope: checkString(layer.scope ?? "", "scope"),
      parent,
      nodes: checkList(layer.nodes ?? [], "nodes", (node) => idOf(node, "each of a layer's nodes")),
      result: layer.result === undefined ? undefined : idOf(layer.result, "a layer's result"),
    };
  });
  const named = checkPairs(tensors, "the tensors").map(([name, expr]): [string, number] => [
    checkString(name, "a tensor's name"),
    idOf(expr, "a tensor"),
  ]);
  const engine = engineOf(used);
  engine.take(engine.native.nameLayers(checked, named));
}
