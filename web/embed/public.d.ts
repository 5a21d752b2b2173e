// The types of "relayscope/element". Importing it defines <relay-scope>.
import type { NodeInfo, Stats, Tensor, Value } from "relayscope";

/** A node, input or parameter. The last two have the `op` "parameter". */
export interface FigureNode extends Omit<NodeInfo, "index"> {
  role: "node" | "input" | "weight";
  /** For a node of a model's file: the operator of its `layer`, such as `Conv`. */
  layerOp?: string;
  /** Whether its value came from the seed. */
  generated: boolean;
  /** Whether the run has a value for it. */
  readable: boolean;
}

export interface FigureError {
  message: string;
  line?: number;
  column?: number;
}

export type FigureNumbers = number | bigint | boolean | string | readonly FigureNumbers[];

/** An image's URL, with the command's choices for it. */
export interface FigureImage {
  image: string;
  resize?: string;
  normalise?: string;
  layout?: string;
  background?: "black" | "white" | "grey";
}

/** By parameter: a tensor, nested or flat numbers, one number to fill it with, or the URL of a tensor's file or an image. */
export type FigureInputs = Record<string, Tensor | ArrayBufferView | FigureNumbers | FigureImage>;

export interface FigureRun {
  nodes: readonly FigureNode[];
  warnings: string[];
}

/** What to do differently from the figure. */
export interface Trial {
  text?: string;
  /** These are added to the figure's own. */
  inputs?: FigureInputs;
  /** These three take the place of the figure's own. */
  rename?: Record<string, string>;
  until?: string[];
  seed?: number;
  /** As the attribute. By default the model is run as it is written. */
  stage?: string;
  /** Whether the reader's changes to tensors (Zero, Replace) count. By default they do not. */
  edits?: boolean;
}

export interface TrialRun<T extends Value = Tensor> extends FigureRun {
  values: Record<string, T>;
}

/** The figure as its reader has left it. */
export interface FigureState {
  rename: Record<string, string>;
  until: string[];
  /** The pass after which the model is being run, or "source". */
  stage: string;
  /** The nodes whose tensors have been zeroed or replaced. */
  edited: string[];
}

export interface RelayScopeEventMap {
  "relay-select": CustomEvent<{ name: string; node: FigureNode }>;
  "relay-run": CustomEvent<FigureRun>;
  "relay-error": CustomEvent<FigureError>;
  "relay-edit": CustomEvent<{ text: string }>;
}

export interface RelayScopeElement extends HTMLElement {
  /** The Relay text on show. Setting it starts afresh with that text, in place of `src` or the element's own. */
  text: string;
  /** The name of the selected layer, or of the node where nodes are shown. Any of a node's names may be assigned. */
  selection: string | undefined;
  /** Takes the place of the attribute. */
  inputs: FigureInputs | string | undefined;
  /** These reflect their attributes. */
  src: string;
  params: string;
  views: string;
  tvm: string;
  until: string;
  seed: number;
  readOnly: boolean;

  /** Of the latest run: inputs and weights, and then the nodes in evaluation order. */
  readonly nodes: readonly FigureNode[];
  readonly error: FigureError | undefined;
  readonly state: FigureState;

  /** Starts the figure, even out of view, and waits until it has run as it now is. Rejects with its error. */
  run(): Promise<FigureRun>;
  /** These wait for `run`. */
  get<T extends Value = Tensor>(name: string): Promise<T>;
  stats(name: string): Promise<Stats>;
  /** Runs a variation, without showing it, and gives the values of those nodes. */
  evaluate<T extends Value = Tensor>(names: string[], trial?: Trial): Promise<TrialRun<T>>;
  /** The address of this run in the inspector, or only its fragment if no inspector is known. */
  link(): Promise<string>;
  /** Takes back all that the reader has changed. */
  reset(): void;
}

export const RelayScopeElement: { prototype: RelayScopeElement; new (): RelayScopeElement };

declare global {
  interface HTMLElementTagNameMap {
    "relay-scope": RelayScopeElement;
  }
  // They bubble, so anything above a figure may listen.
  interface GlobalEventHandlersEventMap extends RelayScopeEventMap {}
}
