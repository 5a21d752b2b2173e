// <relay-scope>: the attributes, properties and lifetime of a figure.
import css from "embedded:styles";
import { signal } from "@preact/signals";
import { render } from "preact";
import type { Stats, Tensor, Value } from "relayscope";
import { inlineText, wantsDigit } from "./attributes.js";
import { announce, describeRun, nodesOf } from "./events.js";
import { Figure, type Part } from "./figure.js";
import { Frame, type Look } from "./frame.js";
import { inspectorLink } from "./link.js";
import type * as api from "./public.js";
import { Runtime, type Site } from "./runtime.js";
import { runTrial } from "./trial.js";

const partOf: Record<string, Part | undefined> = {
  src: "model",
  params: "data",
  inputs: "data",
  rename: "rename",
  tvm: "tvm",
  seed: "seed",
  until: "until",
  stage: "stage",
  reference: "reference",
  settings: "settings",
};
const properties = [
  "src",
  "params",
  "views",
  "tvm",
  "until",
  "seed",
  "readOnly",
  "inputs",
  "text",
  "selection",
] as const;

let runtime: Runtime;
let styles: CSSStyleSheet;

export function defineElement(site: Site): void {
  // A page may have the script more than once.
  if (customElements.get("relay-scope")) return;
  runtime = new Runtime(site);
  styles = new CSSStyleSheet();
  styles.replaceSync(css);
  customElements.define("relay-scope", RelayScopeElement);
}

// A server that renders pages has no elements.
const Base = globalThis.HTMLElement ?? Object;

export class RelayScopeElement extends Base implements api.RelayScopeElement {
  static readonly observedAttributes = [
    ...Object.keys(partOf),
    "selection",
    "readonly",
    "loading",
    "views",
    "label",
    "inspector",
  ];

  /** What was given as a property. Each holds until its attribute changes. */
  #text: string | undefined;
  #inputs: api.FigureInputs | string | undefined;
  #selection: string | undefined;
  #lastInlineText: string | undefined;

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #figure = new Figure(runtime, {
    attribute: (name) => this.getAttribute(name),
    text: () => this.#authoredText(),
    inputs: () => this.#inputs ?? this.getAttribute("inputs"),
    selection: () => this.#selection,
  });
  readonly #store = this.#figure.store;
  readonly #look = signal<Look>(this.#readLook());
  readonly #viewport = new IntersectionObserver((entries) => {
    if (entries.some(({ isIntersecting }) => isIntersecting)) this.#start();
  });
  readonly #contents = new MutationObserver(() => this.#noticeContents());

  constructor() {
    super();
    // Unlike a style element, this needs nothing of the host's content security policy.
    this.#root.adoptedStyleSheets = [styles];
    announce(this.#store, this);
    this.#contents.observe(this, { childList: true, characterData: true, subtree: true });
  }

  connectedCallback(): void {
    this.#adoptEarlyProperties();
    render(<Frame figure={this.#figure} look={this.#look} />, this.#root);
    this.#startWhenSeen();
  }

  disconnectedCallback(): void {
    // An element that is only being moved is back by then.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#viewport.disconnect();
      render(null, this.#root);
      this.#figure.stop();
    });
  }

  attributeChangedCallback(name: string, old: string | null, value: string | null): void {
    if (name === "selection") this.selection = value ?? undefined;
    if (old === value) return;
    if (name === "src") this.#text = undefined;
    if (name === "inputs") this.#inputs = undefined;
    if (name === "loading" && this.isConnected) this.#startWhenSeen();
    const part = name === "views" && wantsDigit(value) && !wantsDigit(old) ? "data" : partOf[name];
    if (part) this.#figure.invalidate(part);
    this.#store.locked.value = this.readOnly;
    this.#look.value = this.#readLook();
  }

  get text(): string {
    if (!this.#figure.hasModel) return this.#authoredText() ?? "";
    const { model } = this.#store.scene.value;
    return typeof model === "string" ? model : (this.#store.runs.latest.value?.listing ?? "");
  }
  set text(text: string) {
    this.#text = text?.replace(/\r\n?/g, "\n");
    this.reset();
  }

  get selection(): string | undefined {
    return this.#store.selected.value?.name ?? this.#selection;
  }
  set selection(name: string | undefined) {
    this.#selection = name ?? undefined;
    this.#figure.select(this.#selection);
  }

  get inputs(): api.FigureInputs | string | undefined {
    return this.#inputs ?? this.getAttribute("inputs") ?? undefined;
  }
  set inputs(inputs: api.FigureInputs | string | undefined) {
    this.#inputs = inputs;
    this.#figure.invalidate("data");
  }

  get src(): string {
    return this.getAttribute("src") ?? "";
  }
  set src(url: string) {
    this.#reflect("src", url);
  }

  get params(): string {
    return this.getAttribute("params") ?? "";
  }
  set params(urls: string) {
    this.#reflect("params", urls);
  }

  get views(): string {
    return this.getAttribute("views") ?? "";
  }
  set views(names: string) {
    this.#reflect("views", names);
  }

  get tvm(): string {
    return this.getAttribute("tvm") ?? "";
  }
  set tvm(release: string) {
    this.#reflect("tvm", release);
  }

  get until(): string {
    return this.getAttribute("until") ?? "";
  }
  set until(names: string) {
    this.#reflect("until", names);
  }

  get seed(): number {
    return Number(this.getAttribute("seed"));
  }
  set seed(seed: number) {
    this.#reflect("seed", seed);
  }

  get readOnly(): boolean {
    return this.hasAttribute("readonly");
  }
  set readOnly(isSet: boolean) {
    this.toggleAttribute("readonly", Boolean(isSet));
  }

  get nodes(): readonly api.FigureNode[] {
    return nodesOf(this.#store);
  }

  get error(): api.FigureError | undefined {
    const problem = this.#store.runs.problem.value;
    return problem && { ...problem };
  }

  get state(): api.FigureState {
    const { rename, until, stage, edits } = this.#store.scene.value;
    return {
      rename: { ...rename },
      until: [...until],
      stage: stage?.pass ?? "source",
      edited: [...new Set(edits.map(({ node }) => node))],
    };
  }

  async run(): Promise<api.FigureRun> {
    await this.#prepare();
    return describeRun(this.#store, await this.#figure.settled());
  }

  async get<T extends Value = Tensor>(name: string): Promise<T> {
    await this.#prepare();
    return (await this.#figure.read((reader) => reader.value(name))) as T;
  }

  async stats(name: string): Promise<Stats> {
    await this.#prepare();
    return this.#figure.read((reader) => reader.stats(name));
  }

  async evaluate<T extends Value = Tensor>(names: string[], trial: api.Trial = {}): Promise<api.TrialRun<T>> {
    await this.#prepare();
    await this.#figure.loaded();
    return (await runTrial(this.#figure, names, trial)) as api.TrialRun<T>;
  }

  async link(): Promise<string> {
    await this.#prepare();
    await this.#figure.loaded();
    return inspectorLink(this.#store, this.#look.value.inspector);
  }

  reset(): void {
    this.#figure.invalidate("model");
  }

  #reflect(name: string, value: string | number | undefined): void {
    if (value === undefined || value === null || value === "") this.removeAttribute(name);
    else this.setAttribute(name, Array.isArray(value) ? value.join(" ") : String(value));
  }

  #readLook(): Look {
    const inspector = this.getAttribute("inspector") ?? runtime.site.inspector;
    return {
      views: this.getAttribute("views"),
      label: this.getAttribute("label") ?? "Relay program",
      inspector: inspector === "none" ? undefined : inspector,
    };
  }

  #authoredText(): string | undefined {
    this.#lastInlineText = this.#text === undefined && !this.src ? inlineText(this) : undefined;
    return this.#text ?? this.#lastInlineText;
  }

  #noticeContents(): void {
    if (this.#lastInlineText !== undefined && this.#lastInlineText !== inlineText(this)) this.reset();
  }

  /** A property that was set before the script had loaded hides its accessor. */
  #adoptEarlyProperties(): void {
    for (const name of properties.filter((property) => Object.hasOwn(this, property))) {
      const value = this[name];
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  #startWhenSeen(): void {
    if (this.getAttribute("loading") === "eager") this.#start();
    else this.#viewport.observe(this);
  }

  #start(): void {
    this.#viewport.disconnect();
    void parsed().then(() => this.isConnected && this.#figure.start());
  }

  /** For a script that changes the contents and asks for the result in one breath. */
  async #prepare(): Promise<void> {
    await parsed();
    this.#noticeContents();
  }
}

/** Until then, an element may have only part of its text. */
async function parsed(): Promise<void> {
  if (document.readyState !== "loading") return;
  await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve, { once: true }));
}
