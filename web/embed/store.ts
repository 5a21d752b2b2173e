// A figure's store. It saves nothing, and the author's data outlasts whatever the reader does to the text.
import type { Scene } from "relayscope";
import type { Engine } from "../logic/engine.js";
import type { Run } from "../logic/runs.js";
import { withNewText } from "../logic/scenes.js";
import { Store } from "../logic/store.js";

type Data = Pick<Scene, "files" | "inputs" | "rename">;

export class FigureStore extends Store {
  /** The data as it was when the typing began, and the text that it was for. */
  private before: { scene: Scene; bindings: Run["bindings"] } | undefined;

  constructor(engine: Engine) {
    super(engine, document.baseURI);
  }

  override open(scene: Scene): Promise<void> {
    this.before = undefined;
    return super.open(scene);
  }

  override change(changes: Partial<Scene>, delay = 0): void {
    if ("files" in changes || "inputs" in changes || "rename" in changes) this.before = undefined;
    super.change({ ...(typeof changes.model === "string" && this.dataFor(changes.model)), ...changes }, delay);
  }

  /** A reader who selects all and types has not opened another model. */
  replaceModel(model: Scene["model"]): void {
    this.change({ model, module: undefined, until: [], edits: [], waiting: undefined });
  }

  /** What fed a parameter is left out while the text lacks that parameter, and comes back with it. */
  private dataFor(text: string): Data {
    this.before ??= { scene: this.scene.value, bindings: this.runs.lastBindings };
    const { scene, bindings } = this.before;
    const fitting = (model: Scene["model"]) => withNewText(scene, typeof model === "string" ? model : "", bindings);
    const [then, now] = [fitting(scene.model), fitting(text)];
    const keep = <T>(pick: (data: Data) => Record<string, T>) => {
      const isLost = (key: string) => Object.hasOwn(pick(then), key) && !Object.hasOwn(pick(now), key);
      return Object.fromEntries(Object.entries(pick(scene)).filter(([key]) => !isLost(key)));
    };
    return {
      files: scene.files.filter((file) => now.files.includes(file) || !then.files.includes(file)),
      inputs: keep((data) => data.inputs),
      rename: keep((data) => data.rename),
    };
  }
}
