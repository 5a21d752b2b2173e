// Every state that a workspace has been in. They form a tree, so a change after an undo loses nothing.
import { signal } from "@preact/signals";
import { filesOf, type Scene } from "relayscope";
import { newId } from "./ids.js";
import { diff, type Patch, patched } from "./patch.js";
import { describeChange } from "./words.js";

/** A scene without how it is being looked at, which is not undone. */
export type State = Omit<Scene, "view" | "selection">;

export interface Step {
  id: string;
  /** The first step has neither of these. */
  parent?: string;
  patch?: Patch;
  /** How many steps came before it. */
  order: number;
  what: string;
  time: number;
  /** The hashes of the files that it brought in. */
  files: string[];
}

export interface Place {
  at: string;
  /** Where redoing leads. */
  tip: string;
}

/** Changes of one gesture, such as typing, are one step until the user pauses for this long. */
const gesturePause = 500;

export const stateOf = ({ view: _view, selection: _selection, ...state }: Scene): State => state;

const hashesOf = (state: State) => filesOf(state).map(({ sha256 }) => sha256);

export class History {
  readonly steps: Map<string, Step>;
  readonly place;
  /** Steps that are not known to be in storage. */
  readonly unsaved = new Set<Step>();
  /** The gesture that made the present step, and the state that it began from. */
  private open: { gesture: string | undefined; before: State } | undefined;

  constructor(
    public state: State,
    steps: Step[],
    place: Place,
  ) {
    this.steps = new Map(steps.toSorted((a, b) => a.order - b.order).map((step) => [step.id, step]));
    this.place = signal(place);
  }

  static from(state: State, gesture?: string): History {
    const step = { id: newId(), order: 0, what: "Opened", time: Date.now(), files: hashesOf(state) };
    const history = new History(state, [step], { at: step.id, tip: step.id });
    history.unsaved.add(step);
    history.open = { gesture, before: state };
    return history;
  }

  copy(): History {
    const copy = new History(this.state, [...this.steps.values()], this.place.value);
    for (const step of this.steps.values()) copy.unsaved.add(step);
    return copy;
  }

  get present(): Step {
    return this.steps.get(this.place.value.at) as Step;
  }

  get previous(): Step | undefined {
    return this.parentOf(this.present);
  }

  get next(): Step | undefined {
    const { at, tip } = this.place.value;
    return this.pathUpFrom(tip).find(({ parent }) => parent === at);
  }

  /** The hashes of the files that any of its states needs. */
  get files(): Set<string> {
    return new Set([...this.steps.values()].flatMap(({ files }) => files));
  }

  /** Whether `state` is a new one. `labelOf` words a node's name for the user. */
  record(state: State, gesture?: string, labelOf?: (name: string) => string): boolean {
    const was = this.state;
    this.state = state;
    if (!diff(was, state)) return false;
    const [last, time] = [this.present, Date.now()];
    const continued = gesture !== undefined && time - last.time < gesturePause && this.open?.gesture === gesture;
    const before = continued && this.open ? this.open.before : was;
    const { id, parent, order } = continued ? last : { id: newId(), parent: last.id, order: this.steps.size };
    const had = new Set(parent === undefined ? [] : hashesOf(before));
    const step: Step = {
      ...(parent === undefined
        ? last
        : { parent, patch: diff(before, state), what: describeChange(before, state, labelOf) }),
      ...{ id, order, time, files: hashesOf(state).filter((hash) => !had.has(hash)) },
    };
    if (continued) this.unsaved.delete(last);
    this.unsaved.add(step);
    this.steps.set(id, step);
    this.open = { gesture, before };
    this.place.value = { at: id, tip: id };
    return true;
  }

  goTo(id: string): void {
    const { at, tip } = this.place.value;
    const [up, down] = [this.pathUpFrom(at), this.pathUpFrom(id)];
    while (up.length > 0 && up.at(-1) === down.at(-1)) {
      up.pop();
      down.pop();
    }
    for (const { patch } of up) this.state = patched(this.state, patch, "before");
    for (const { patch } of down.reverse()) this.state = patched(this.state, patch, "after");
    this.open = undefined;
    this.place.value = { at: id, tip: this.pathUpFrom(tip).some((step) => step.id === id) ? tip : id };
  }

  private parentOf({ parent }: Step): Step | undefined {
    return parent === undefined ? undefined : this.steps.get(parent);
  }

  private pathUpFrom(id: string): Step[] {
    const path: Step[] = [];
    for (let step = this.steps.get(id); step; step = this.parentOf(step)) path.push(step);
    return path;
  }
}
