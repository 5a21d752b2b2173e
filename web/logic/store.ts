// A scene and its run, and all that changes it. Nothing here touches the document.

import { batch, computed, signal } from "@preact/signals";
import type { Scene, SceneEdit, SceneFile, SceneReference, SceneView } from "relayscope";
import { filesOf } from "relayscope";
import type { ImageChoices } from "../../common/pictures/prepare.js";
import type { Item } from "../panels.js";
import { type Settings, viewChange } from "../tensor/logic/settings.js";
import { Comparing } from "./comparing.js";
import type { Engine } from "./engine.js";
import { EngineCheck } from "./engine-check.js";
import { FileCache, type FileContents } from "./file-cache.js";
import { isInner, layerItems } from "./layers.js";
import { changeAt, isSource, movedTo, type Place } from "./places.js";
import { Runs } from "./runs.js";
import { changedFields, isBlank, newScene, withEdit, without, withoutBytes } from "./scenes.js";

export const typingPause = 250;

export interface Opening {
  shared?: boolean;
  /** That of a text's file. */
  name?: string;
}

/** Without a name, it is for the first input that can be an image. */
export interface InputRequest {
  name?: string;
  image?: File;
}

export abstract class Store {
  /** Its files have no `bytes`: see `readFile`. */
  readonly scene = signal(newScene());
  /** Whether the scene is someone else's. */
  readonly shared = signal(false);
  /** The run waits for these, or only the comparison if they are the reference's. */
  readonly missingFiles = signal<SceneFile[]>([]);
  /** Why something that the user asked for, other than a run, was not done. */
  readonly complaint = signal<string | undefined>(undefined);
  /** Counts the scenes opened, for views that start afresh with each. */
  readonly openings = signal(0);
  /** What the dialog that sets an input is open for. */
  readonly inputRequest = signal<InputRequest | undefined>(undefined);
  /** How the user last had an image prepared. */
  readonly imageChoices = signal<ImageChoices>({});
  /** Whether the user is kept from changing the text. */
  readonly locked = signal(false);
  readonly runs: Runs;
  readonly files: FileCache;
  readonly comparing: Comparing;
  readonly check: EngineCheck;

  /** The scene's files that are being read or downloaded. They are not missing yet, and a run follows when they are done. */
  private coming = new Set<SceneFile[]>();

  readonly view = computed(() => this.scene.value.view);
  private readonly wanted = computed(() => this.scene.value.selection);
  /** The node that the scene selects or, if the run has none such, the last value that it computed. */
  readonly selectedNode = computed(() => {
    const items = this.runs.items.value;
    return (
      this.nodeNamed(this.wanted.value) ??
      items.findLast((item) => item.readable && item.parent === null) ??
      items.at(-1)
    );
  });
  /** A line of Relay text is a layer already, and a pass works on nodes. */
  readonly hasLayers = computed(
    () =>
      isSource(this.runs.latest.value?.scene.stage) &&
      this.runs.items.value.some(({ layerOp }) => layerOp !== undefined),
  );
  /** A scene that has made no choice, as none of the first release has, shows nodes if it selects one by number. */
  readonly showsNodes = computed(() => {
    const [node, { nodes }] = [this.selectedNode.value, this.view.value];
    if (!this.hasLayers.value || !node) return true;
    const isAskedFor = node.name === this.wanted.value;
    return (isAskedFor && isInner(node)) || Boolean(nodes ?? (isAskedFor && node.name.startsWith("%")));
  });
  readonly noun = computed(() => (this.showsNodes.value ? "node" : "layer"));
  /** The layers or the nodes, each with its error from the reference. */
  readonly shownItems = computed(() => {
    const items = this.comparing.items.value;
    return this.showsNodes.value ? items : layerItems(items);
  });
  /** One of `shownItems`. */
  readonly selected = computed(() => {
    const node = this.selectedNode.value;
    if (this.showsNodes.value || !node) return node;
    const { label } = this.resultOf(node);
    return this.shownItems.value.find(({ name }) => name === label) ?? node;
  });
  /** The name of the selection's row in a report. A further output of a layer has no row of its own. */
  readonly subject = computed(() => {
    const selected = this.selected.value;
    return (selected?.node && selected.layer) ?? selected?.name ?? "";
  });

  constructor(
    readonly engine: Engine,
    pageUrl: string,
  ) {
    this.runs = new Runs(engine);
    this.files = new FileCache(pageUrl);
    const reference = computed(() => this.scene.value.reference);
    this.check = new EngineCheck(
      engine,
      this.runs,
      computed(() => [this.openings.value, reference.value]),
    );
    this.comparing = new Comparing(engine, this.runs, this.files, reference, this.showsNodes, this.check.result);
  }

  /** Resolves once the files that can be had without asking are here, and the run has been asked for. */
  open(scene: Scene, { shared = false }: Opening = {}): Promise<void> {
    return this.show(withoutBytes(scene), shared, filesOf(scene));
  }

  /** Files that come with the new model are the whole of its data. `name` is that of a text's file. */
  abstract replaceModel(model: Scene["model"], files?: SceneFile[], name?: string, gesture?: string): void;

  /**
   * Changes what is run. A fingerprint is of the scene as it was, so it goes. Changes of one `gesture`, such as typing,
   * that follow closely are undone together.
   */
  change(changes: Partial<Scene>, delay = 0, gesture?: string): void {
    const { fingerprint: _, ...scene } = this.scene.value;
    // An example becomes the user's own work once they change its text or its files.
    if ("example" in scene.view && ("model" in changes || "files" in changes))
      scene.view = without(scene.view, "example");
    // A guess is kept for the text that was stored with it, and is never made for another.
    if (scene.tvm === "guess" && "model" in changes) scene.tvm = undefined;
    batch(() => {
      this.update({ ...scene, ...changes }, gesture);
      this.run(delay);
    });
  }

  /** The selection goes by a name from the source, which every stage can trace. */
  moveTo(place: Place): void {
    const { selection } = this.scene.value;
    const sources = this.selectedNode.value?.sources ?? [];
    const followed =
      selection !== undefined && this.selectedNode.value?.name === selection && !sources.includes(selection);
    this.change({ ...movedTo(this.scene.value, place), selection: (followed && sources.at(-1)) || selection });
  }

  /** While layers are shown, a node inside one stands for that layer. */
  select = (name: string): void => {
    const node = this.showsNodes.value ? undefined : this.nodeNamed(name);
    this.selectNode(node ? this.resultOf(node).name : name);
  };

  /** Shows the nodes, if it is inside a layer. */
  selectNode = (name: string): void => this.update({ ...this.scene.value, ...this.selecting(name) });

  selectElement(name: string, index: readonly number[], settings: Partial<Settings> = {}): void {
    batch(() => {
      this.selectNode(name);
      this.setView(viewChange(this.view.value, this.ownName(name), { ...settings, at: String(index) }));
    });
  }

  showNodes = (nodes: boolean): void => {
    const { selection, view } = this.scene.value;
    const node = nodes ? undefined : this.nodeNamed(selection);
    this.update({
      ...this.scene.value,
      selection: node ? this.resultOf(node).name : selection,
      view: { ...view, nodes },
    });
  };

  /** The name that a node goes by in what is shown. */
  labelOf = (name: string): string => (this.showsNodes.value ? undefined : this.nodeNamed(name)?.label) ?? name;

  /** It changes no result, so nothing is run again and a fingerprint stays. */
  setReference(reference: SceneReference | undefined): void {
    batch(() => {
      this.update({ ...this.scene.value, reference });
      this.noteMissingFiles();
    });
  }

  /** For whoever the scene is shared with. It changes no result. */
  setNote = (note: string): void => this.update({ ...this.scene.value, note }, "note");

  setView = (change: SceneView): void =>
    this.update({ ...this.scene.value, view: { ...this.scene.value.view, ...change } });

  // The run on show, whose nodes these name, may still be that of the stage just left.
  addEdit = (edit: SceneEdit): void =>
    this.change(
      changeAt(this.scene.value, this.runs.latest.value?.scene, ({ edits }) => ({
        edits: withEdit(edits, { ...edit, node: this.ownName(edit.node) }),
      })),
    );

  runTo = (name: string): void =>
    this.change({
      ...changeAt(this.scene.value, this.runs.latest.value?.scene, () => ({ until: [this.ownName(name)] })),
      ...this.selecting(name),
    });

  run(delay = 0): void {
    const scene = this.scene.value;
    const needed = filesOf({ ...scene, reference: undefined });
    batch(() => {
      this.noteMissingFiles();
      const absent = needed.filter((file) => !this.files.get(file));
      if (absent.length > 0 || isBlank(scene)) this.runs.clear({ busy: absent.some((file) => this.isComing(file)) });
      else this.runs.request({ scene, files: this.files.select(needed) }, delay);
    });
  }

  async readFile(file: SceneFile): Promise<Uint8Array> {
    const blob = this.files.get(file);
    if (!blob) throw new Error(`${file.name} is missing.`);
    return new Uint8Array(await blob.arrayBuffer());
  }

  /** Puts it in the cache, not in the scene. */
  addFile(name: string, contents: FileContents): Promise<SceneFile> {
    return this.files.add(name, contents);
  }

  /** Rejects if the hash differs. */
  async provideFile(file: SceneFile, contents: FileContents): Promise<void> {
    await this.files.provide(file, contents);
    this.run();
  }

  /** Does what the user asked for, and shows them why if it fails. */
  async attempt<T>(action: () => Promise<T> | T): Promise<T | undefined> {
    this.complaint.value = undefined;
    try {
      return await action();
    } catch (error) {
      this.complaint.value = (error as Error).message;
      return undefined;
    }
  }

  /** `files` are the scene's, with whatever bytes they came with. */
  protected async show(scene: Scene, shared: boolean, files: SceneFile[]): Promise<void> {
    this.coming = new Set();
    batch(() => {
      this.openings.value++;
      this.shared.value = shared;
      this.complaint.value = this.inputRequest.value = undefined;
      this.missingFiles.value = [];
      this.runs.clear({ busy: true });
      this.scene.value = scene;
    });
    await this.runWith(files);
  }

  /** For when an earlier or later state has taken the place of `before`. */
  protected async runAfter(before: Scene): Promise<void> {
    const scene = this.scene.value;
    const absent = filesOf(scene).filter((file) => !this.files.get(file));
    if (absent.length > 0) {
      this.runs.clear({ busy: true });
      await this.runWith(absent);
    } else if (changedFields(before, scene).some((key) => key !== "note" && key !== "reference")) this.run();
    else this.noteMissingFiles();
  }

  protected gather(file: SceneFile): Promise<void> {
    return this.files.gather(file);
  }

  protected update(scene: Scene, _gesture?: string): void {
    this.scene.value = scene;
  }

  private nodeNamed(name = ""): Item | undefined {
    const items = this.runs.items.value;
    return (
      items.find((item) => item.name === name) ??
      items.find((item) => item.label === name) ??
      items.findLast((item) => item.aliases.includes(name)) ??
      items.findLast((item) => item.readable && (item.layer === name || item.sources?.includes(name)))
    );
  }

  /** A scene names nodes, so that it means the same whichever are shown. */
  private ownName(name: string): string {
    return (this.hasLayers.value ? this.nodeNamed(name)?.name : undefined) ?? name;
  }

  private resultOf(node: Item): Item {
    return (isInner(node) ? this.runs.items.value.find(({ label }) => label === node.layer) : undefined) ?? node;
  }

  /** What is shown is written down too, or the node's number would ask for the nodes. */
  private selecting(name: string): Pick<Scene, "selection" | "view"> {
    const { view } = this.scene.value;
    return {
      selection: this.ownName(name),
      view: this.hasLayers.value ? { ...view, nodes: this.showsNodes.value } : view,
    };
  }

  private async runWith(files: SceneFile[]): Promise<void> {
    const opening = this.openings.value;
    const complain = ({ message }: Error) => {
      if (opening === this.openings.value) this.complaint.value = message;
    };
    this.coming.add(files);
    await Promise.all(files.map((file) => this.gather(file).catch(complain)));
    this.coming.delete(files);
    if (opening === this.openings.value) this.run();
  }

  private isComing({ sha256 }: SceneFile): boolean {
    return [...this.coming].some((files) => files.some((file) => file.sha256 === sha256));
  }

  private noteMissingFiles(): void {
    const missing = filesOf(this.scene.value).filter((file) => !this.files.get(file) && !this.isComing(file));
    if (missing.length + this.missingFiles.value.length > 0) this.missingFiles.value = missing;
  }
}
