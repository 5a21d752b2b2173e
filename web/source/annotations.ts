// Shows a run in the editor: each line's shape and range beside it, and the selected line.
import { type EditorState, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, gutterLineClass } from "@codemirror/view";
import type { Item } from "../panels.js";
import { namePattern } from "./language.js";
import { groupByLine, notesFor } from "./notes.js";

class Annotation extends GutterMarker {
  constructor(readonly items: Item[]) {
    super();
  }

  override toDOM(): Node {
    const row = document.createElement("div");
    row.className = "annotation";
    row.dataset.name = this.items.at(-1)?.name;
    for (const { kind, text } of notesFor(this.items)) {
      row.append(Object.assign(document.createElement("span"), { className: kind, textContent: text }));
    }
    return row;
  }
}

class SelectedGutter extends GutterMarker {
  override elementClass = "selected-line";
}

export const setItems = StateEffect.define<readonly Item[]>();
export const setSelectedLine = StateEffect.define<number | null>();

function annotate(text: Text, items: readonly Item[]): RangeSet<Annotation> {
  const lines = [...groupByLine(items)].filter(([line]) => line >= 1 && line <= text.lines);
  return RangeSet.of(
    lines.map(([line, onLine]) => new Annotation(onLine).range(text.line(line).from)),
    true,
  );
}

const annotations = StateField.define<RangeSet<Annotation>>({
  create: () => RangeSet.empty,
  update(old, { effects, changes, newDoc }) {
    const effect = effects.find((one) => one.is(setItems));
    return effect ? annotate(newDoc, effect.value) : old.map(changes);
  },
});

/** The start of the selected line. */
const selected = StateField.define<number | null>({
  create: () => null,
  update(old, { effects, changes, newDoc }) {
    const effect = effects.find((one) => one.is(setSelectedLine));
    if (!effect) return old === null ? null : newDoc.lineAt(changes.mapPos(old, 1)).from;
    return effect.value && effect.value <= newDoc.lines ? newDoc.line(effect.value).from : null;
  },
  provide: (field) => [
    EditorView.decorations.from(field, (at) =>
      RangeSet.of(at === null ? [] : Decoration.line({ class: "selected-line" }).range(at)),
    ),
    gutterLineClass.from(field, (at) => RangeSet.of(at === null ? [] : new SelectedGutter().range(at))),
  ],
});

/** Of the items on the line at `position`: the one whose name is at or before it, or else the last. */
export function itemAt(state: EditorState, position: number): Item | undefined {
  const line = state.doc.lineAt(position);
  let items: Item[] = [];
  state.field(annotations).between(line.from, line.to, (_from, _to, annotation) => {
    items = annotation.items;
  });
  const last = items.at(-1);
  if (items.length < 2 || last?.role === "node") return last;
  const names = [...line.text.matchAll(new RegExp(namePattern, "g"))].filter(
    ({ index }) => line.from + index <= position,
  );
  return items.find(({ name }) => `%${name}` === names.at(-1)?.[0]) ?? items[0];
}

export function runAnnotations(onSelect: (name: string) => void) {
  const selectLine = (view: EditorView, { to }: { to: number }) => {
    const item = itemAt(view.state, to);
    if (item) onSelect(item.name);
    return item !== undefined;
  };
  const beside = gutter({
    side: "after",
    markers: (view) => view.state.field(annotations),
    domEventHandlers: { click: selectLine },
  });
  return [annotations, selected, beside];
}
