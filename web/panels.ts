// What the page's shell gives its panels. They hold no state of the run, and know nothing of each other.
import type {
  Companion,
  Layout,
  NodeInfo,
  Quantization,
  SceneEdit,
  SceneView,
  Stats,
  Tensor,
  Terms,
  TypeInfo,
  Value,
} from "relayscope";

/** A layer, node, input or parameter of the latest run. */
export interface Item extends Omit<NodeInfo, "index"> {
  /** An input is what is not bound from a file of weights. Both have the `op` "parameter". */
  role: "node" | "input" | "weight";
  /** For a node of a model's file: the operator of its layer, as that format calls it. */
  layerOp?: string;
  /** Where layers are shown: the Relay node that holds this item's value. */
  node?: Item;
  generated: boolean;
  /** If its value was made to go with the token ids. */
  companion?: Companion;
  /** Whether the run has a value for it. */
  readable: boolean;
  milliseconds?: number;
  /** After passes: the source's nodes that it came from, with any whose value it has last. */
  sources?: string[];
  /** These arrive a little after the items do. */
  stats?: Omit<Stats, "histogram">;
  /** With edits: the largest difference from the run without them. */
  change?: number;
  /** With a reference: the error from it, as a share of the tensor. */
  error?: number;
}

export type Described = Tensor & { stats: Stats; layout: Layout | null };
export type DescribedValue = Described | DescribedValue[];

/** What can be shown in place of a node's value. */
export interface Context {
  history: DescribedValue[];
  /** With edits: the value without them, and the edited one less that. */
  original?: DescribedValue;
  difference?: DescribedValue;
  /** For a quantised tensor. */
  real?: DescribedValue;
  quantization?: Quantization;
}

/** With edits: the run as it is, the run without them, or the first less the second. */
export type ArchiveVersion = "stored" | "original" | "difference";

/** Reads the latest run, in the worker. There is a new one for each run. Calls reject with a `{ message }`. */
export interface RunReader {
  value(name: string): Promise<Value>;
  stats(name: string): Promise<Stats>;
  described(name: string): Promise<DescribedValue>;
  context(name: string, hasHistory: boolean): Promise<Context>;
  /** The values of a node's arguments, literals too. */
  operands(name: string): Promise<DescribedValue[]>;
  terms(name: string, index: number[]): Promise<Terms | null>;
  /** The tensor as a `.npy` file. */
  write(tensor: Tensor): Promise<Uint8Array>;
  /** An `.npz` of every input, and of every node or else every tensor that the model's file names. */
  archive(version: ArchiveVersion, nodes: boolean): Promise<Uint8Array>;
  /** The tensor in a file, converted to the type where it can be. `key` picks one of several. */
  parse(file: File, key: string, type: TypeInfo): Promise<{ tensor: Tensor; warnings: string[] }>;
}

export interface PanelProps {
  /** Inputs and weights, and then the nodes in evaluation order. */
  items: readonly Item[];
  selection: string | undefined;
  onSelect(name: string): void;
  /** Whether the items are Relay nodes rather than layers. */
  showsNodes: boolean;
  /** If there is a choice. */
  onShowNodes?(nodes: boolean): void;
  /** A panel's keys begin with its own name, as in "graph.colour". */
  view: SceneView;
  onView(change: SceneView): void;
}

export interface TensorPanelProps extends PanelProps {
  reader: RunReader;
  onEdit(edit: SceneEdit): void;
  onRunTo(name: string): void;
}
