// Keeps a CodeMirror editor and the store in step.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Text, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, type ViewUpdate } from "@codemirror/view";
import { computed, effect } from "@preact/signals";
import { changedSpan } from "../logic/spans.js";
import { type Store, typingPause } from "../logic/store.js";
import type { Item } from "../panels.js";
import type { Problem } from "../protocol.js";
import { itemAt, runAnnotations, setItems, setSelectedLine } from "./annotations.js";
import { relay } from "./language.js";
import { theme } from "./theme.js";

/** Underlines the word at the problem's column or, where there is none, the line. */
function diagnosticsOf(text: Text, problem: Problem | undefined): Diagnostic[] {
  if (!problem?.line) return [];
  const line = text.line(Math.min(problem.line, text.lines));
  const offset = (problem.column ?? 1) - 1;
  const word = /^[%@]?[\w./]+|^\S/.exec(line.text.slice(offset))?.[0];
  const from = line.from + (word ? offset : Math.max(0, line.text.search(/\S/)));
  return [{ from, to: word ? from + word.length : line.to, severity: "error", message: problem.message }];
}

function replacesAll({ changes, startState }: ViewUpdate): boolean {
  let replaced = 0;
  changes.iterChangedRanges((from, to) => {
    replaced += to - from;
  });
  return replaced === startState.doc.length;
}

/** Typing, or deleting a character at a time, since the cursor was last moved. */
function gestureOf({ transactions }: ViewUpdate, moves: number): string | undefined {
  const event = /^(input\.type|delete\.(back|for)ward)/.exec(transactions[0].annotation(Transaction.userEvent) ?? "");
  return event ? `${event[0]} ${moves}` : undefined;
}

/** Left to Chromium, this copies the selection's colour into an inline style, which breaches the page's policy. */
function typeOverSelection({ inputType, data, cancelable }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== "insertText" || !data || !cancelable || state.readOnly || state.selection.main.empty) return false;
  view.dispatch(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export class SourceEditor {
  private readonly view: EditorView;
  private readonly wrapping = new Compartment();
  private readonly stopEffects: (() => void)[];
  /** The text in the editor, as the store has it. */
  private text = "";
  private opening = -1;
  private shownItems: readonly Item[] = [];
  /** The user moved to a line before the run that can tell what is on it had ended. */
  private awaitsRun = false;
  private cursorMoves = 0;

  constructor(
    host: HTMLElement,
    private readonly store: Store,
    private readonly hasOwnHistory: boolean,
  ) {
    // In a shadow root CodeMirror adopts its styles, so the page's policy need not allow inline ones.
    this.view = new EditorView({ parent: host.attachShadow({ mode: "open" }) });
    const model = computed(() => store.scene.value.model);
    const text = computed(() =>
      typeof model.value === "string" ? model.value : (store.runs.latest.value?.listing ?? ""),
    );
    const wraps = computed(() => store.view.value["source.wrap"]);
    const selectedLine = computed(() => store.selected.value?.line ?? null);
    // The editor must not be changed during its own update, which is often what changed the store.
    const follow = (read: () => unknown, show: () => void) =>
      effect(() => {
        read();
        queueMicrotask(show);
      });
    const { items, problem, latest } = store.runs;
    this.stopEffects = [
      follow(
        () => wraps.value,
        () => this.view.dispatch({ effects: this.wrapping.reconfigure(this.lineWrapping()) }),
      ),
      follow(
        () => [text.value, model.value, store.openings.value, store.locked.value],
        () => this.showText(text.value),
      ),
      follow(
        () => [items.value, problem.value, latest.value, selectedLine.value],
        () => this.showRun(),
      ),
      follow(
        () => selectedLine.value,
        () => this.reveal(selectedLine.value),
      ),
    ];
  }

  dispose(): void {
    for (const stop of this.stopEffects) stop();
    this.view.destroy();
  }

  private lineWrapping() {
    return this.store.view.value["source.wrap"] === true ? EditorView.lineWrapping : [];
  }

  private showText(text: string): void {
    const { scene, openings, locked } = this.store;
    const readOnly = locked.value || typeof scene.value.model !== "string";
    if (openings.value === this.opening && readOnly === this.view.state.readOnly) {
      if (text !== this.text) this.amendText(text);
      return;
    }
    this.text = text;
    this.opening = openings.value;
    this.shownItems = [];
    this.awaitsRun = false;
    const extensions = [
      [relay, theme, lineNumbers(), runAnnotations(this.store.select)],
      this.hasOwnHistory ? [history(), keymap.of(historyKeymap)] : [],
      this.wrapping.of(this.lineWrapping()),
      keymap.of([...defaultKeymap, ...searchKeymap]),
      readOnly ? EditorState.readOnly.of(true) : placeholder("Paste Relay text here, or drop a model anywhere."),
      EditorView.contentAttributes.of({ "aria-label": "Relay text", tabindex: "0" }),
      EditorView.domEventHandlers({
        paste: (event) => readOnly && this.pasteOverFile(event),
        beforeinput: typeOverSelection,
      }),
      EditorView.updateListener.of((update) => this.onUpdate(update)),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
    this.showRun();
  }

  /** Changes only what differs, and puts the cursor there, as an undo should. */
  private amendText(text: string): void {
    const { state } = this.view;
    // The editor has one character for each line break, where a link's text may have two.
    const [shown, wanted] = [state.doc.toString(), state.toText(text).toString()];
    const { start, end } = changedSpan(shown, wanted);
    const changes = { from: start, to: shown.length - end, insert: wanted.slice(start, wanted.length - end) };
    const place = !state.readOnly && { selection: { anchor: wanted.length - end }, scrollIntoView: true };
    this.text = text;
    this.shownItems = [];
    this.view.dispatch({ changes, ...place, annotations: Transaction.remote.of(true) });
    this.showRun();
  }

  private showRun(): void {
    const { runs, selected, scene } = this.store;
    const [run, problem] = [runs.latest.value, runs.problem.value];
    const isOfThisText = run !== undefined && (run.listing ?? run.scene.model) === this.text;
    // Until the next run ends, what is there moves along with the typing.
    if (run && !isOfThisText && runs.busy.value) return;
    const items = isOfThisText && (!problem || run.failed) ? runs.items.value : [];
    const line = items.length > 0 ? (selected.value?.line ?? null) : null;
    const { state } = this.view;
    const diagnostics = diagnosticsOf(state.doc, typeof scene.value.model === "string" ? problem : undefined);
    const effects = [setSelectedLine.of(line), ...(items === this.shownItems ? [] : [setItems.of(items)])];
    this.shownItems = items;
    this.view.dispatch({ effects }, setDiagnostics(state, diagnostics));
    if (this.awaitsRun && items.length > 0) this.selectAtCursor();
  }

  /** Scrolls only the editor, and only while the user is elsewhere. */
  private reveal(line: number | null): void {
    const { state, scrollDOM, hasFocus } = this.view;
    if (line === null || line > state.doc.lines || hasFocus) return;
    const { top, bottom } = this.view.lineBlockAt(state.doc.line(line).from);
    const { scrollTop, clientHeight } = scrollDOM;
    if (top < scrollTop || bottom > scrollTop + clientHeight) scrollDOM.scrollTop = top - clientHeight / 2;
  }

  private selectAtCursor(): void {
    const { state } = this.view;
    const item = itemAt(state, state.selection.main.head);
    this.awaitsRun = !item && this.store.runs.busy.value;
    if (item && item.name !== this.store.selected.value?.name) this.store.select(item.name);
  }

  /** A model's file cannot be edited, but pasted text can take its place. */
  private pasteOverFile({ clipboardData }: ClipboardEvent): boolean {
    const text = clipboardData?.getData("text/plain").replace(/\r\n?/g, "\n");
    if (text?.trim() && !this.store.locked.value) this.store.replaceModel(text);
    return true;
  }

  private onUpdate(update: ViewUpdate): void {
    if (update.transactions.some((one) => one.annotation(Transaction.remote))) return;
    if (update.docChanged) {
      this.text = update.state.doc.toString();
      this.awaitsRun = false;
      const gesture = gestureOf(update, this.cursorMoves);
      if (replacesAll(update) && this.text.trim() !== "") this.store.replaceModel(this.text, [], undefined, gesture);
      else this.store.change({ model: this.text }, typingPause, gesture);
      this.opening = this.store.openings.value;
    } else if (update.transactions.some((one) => one.isUserEvent("select"))) {
      this.cursorMoves++;
      if (update.state.selection.main.empty) this.selectAtCursor();
    }
  }
}
