// The page's state and all that changes it. Nothing here touches the document.
import type { Item, Problem, RunResult, TensorView, ViewRequest } from "../protocol.js";
import type { Engine } from "./engine.js";
import { sortFiles } from "./files.js";

export interface State {
  text: string;
  /** A binary model, which takes the place of the text while it is open. */
  modelFile: File | null;
  tensorFiles: File[];
  seed: number;
  /** From a change until its result, during which `result` and `view` are those of the program before. */
  busy: boolean;
  result: RunResult | null;
  problem: Problem | null;
  selected: string | null;
  view: TensorView | null;
  viewProblem: Problem | null;
}

type Program = Pick<State, "text" | "modelFile" | "tensorFiles" | "seed">;

const typingPause = 300;

export class Store {
  state: State;
  private readonly listeners = new Set<() => void>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** Counts changes to the program and the selection, so that an answer to an earlier one is dropped. */
  private runs = 0;
  private views = 0;
  /** A line that was clicked before the run that can tell what is on it had ended. */
  private awaitedLine: number | null = null;

  constructor(
    private readonly engine: Engine,
    text: string,
    selected: string,
  ) {
    const outcome = { busy: true, result: null, problem: null, view: null, viewProblem: null };
    this.state = { text, modelFile: null, tensorFiles: [], seed: 0, selected, ...outcome };
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  edit(text: string): void {
    this.change({ text }, typingPause);
  }

  setSeed(seed: number): void {
    this.change({ seed }, typingPause);
  }

  async open(files: File[]): Promise<void> {
    const { model, tensorFiles } = await sortFiles(files);
    const isReplaced = (old: File) => tensorFiles.some((file) => file.name === old.name);
    const source = typeof model === "string" ? { text: model, modelFile: null } : model && { modelFile: model };
    this.change({
      ...source,
      tensorFiles: [...this.state.tensorFiles.filter((old) => !isReplaced(old)), ...tensorFiles],
    });
  }

  close(file: File): void {
    const { modelFile, tensorFiles } = this.state;
    this.change({
      modelFile: modelFile === file ? null : modelFile,
      tensorFiles: tensorFiles.filter((other) => other !== file),
    });
  }

  async run(): Promise<void> {
    const run = this.invalidate();
    const { text, modelFile, tensorFiles, seed } = this.state;
    if (!modelFile && text.trim() === "") return this.finish(null, null);
    try {
      const result = await this.engine.run({ source: modelFile ?? text, tensorFiles, seed });
      if (run === this.runs) this.finish(result, null);
    } catch (problem) {
      if (run === this.runs) this.finish(null, problem as Problem);
    }
  }

  stop(): void {
    this.invalidate();
    this.engine.stop();
    this.finish(null, { message: "The run was stopped." });
  }

  select(name: string): void {
    if (name !== this.state.selected) void this.show({ name, field: 0, origin: [] });
  }

  /** Selects the last item on a line, which is the outermost call, unless one there is selected already. */
  selectLine(line: number): void {
    if (this.state.busy) {
      this.awaitedLine = line;
      return;
    }
    const items = itemsOnLine(this.state.result, line);
    if (items.length > 0 && !items.some((item) => item.name === this.state.selected)) {
      this.select(items[items.length - 1].name);
    }
  }

  async show(request: ViewRequest): Promise<void> {
    const view = ++this.views;
    this.update({ selected: request.name });
    if (this.state.busy) return;
    try {
      const answer = await this.engine.view(request);
      if (view === this.views) this.update({ view: answer, viewProblem: null });
    } catch (problem) {
      if (view === this.views) this.update({ view: null, viewProblem: problem as Problem });
    }
  }

  private change(program: Partial<Program>, delay = 0): void {
    this.invalidate();
    const isAnotherFile = program.modelFile !== undefined && program.modelFile !== this.state.modelFile;
    this.update({ ...program, ...(isAnotherFile && { result: null, problem: null, view: null, selected: null }) });
    this.timer = setTimeout(() => this.run(), delay);
  }

  private invalidate(): number {
    clearTimeout(this.timer);
    this.views++;
    this.update({ busy: true });
    return ++this.runs;
  }

  /** The selection, and the place in its tensor, outlive a run if they can. */
  private finish(result: RunResult | null, problem: Problem | null): void {
    const { selected, view } = this.state;
    this.update({ busy: false, result, problem, view: null, viewProblem: null });
    const clicked = itemsOnLine(result, this.awaitedLine).at(-1);
    const name = (clicked ?? findItem(result, selected) ?? result?.items.at(-1))?.name;
    this.awaitedLine = null;
    if (name === undefined) return;
    const { field, origin } = view?.name === name ? view : { field: 0, origin: [] };
    void this.show({ name, field, origin });
  }

  private update(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }
}

export function findItem(result: RunResult | null, name: string | null): Item | undefined {
  return result?.items.find((item) => item.name === name);
}

export function itemsOnLine(result: RunResult | null, line: number | null): Item[] {
  return line === null ? [] : (result?.items.filter((item) => item.line === line) ?? []);
}
