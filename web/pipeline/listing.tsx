// Read-only code whose lines belong to nodes: it follows the selection, and a click on a line moves it.
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, GutterMarker, gutter, keymap } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ListingLine } from "../protocol.js";
import { theme } from "../source/theme.js";

interface Props {
  label: string;
  lines: ListingLine[];
  language: Extension;
  wraps?: boolean;
  selection: string | undefined;
  onSelect(name: string): void;
}

const setSelected = StateEffect.define<DecorationSet>();
const selection = StateField.define<DecorationSet>({
  create: () => RangeSet.empty,
  update: (old, { effects }) => effects.find((one) => one.is(setSelected))?.value ?? old,
  provide: (field) => EditorView.decorations.from(field),
});

const diffTheme = EditorView.theme({
  ".added-line": { background: "color-mix(in srgb, var(--literal) 10%, transparent)" },
  ".removed-line": { background: "color-mix(in srgb, var(--error) 8%, transparent)" },
  ".cm-line.selected-line": { background: "var(--selection)", boxShadow: "inset 3px 0 var(--accent)" },
  ".cm-gutterElement": { paddingLeft: "6px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
});

/** A sign beside the colour, for those who cannot tell the two apart. */
class Sign extends GutterMarker {
  constructor(private readonly sign: string) {
    super();
  }

  override toDOM(): Node {
    return document.createTextNode(this.sign);
  }
}

const signs = { added: new Sign("+"), removed: new Sign("−") };

function decorate({ doc }: EditorState, lines: ListingLine[], classOf: (line: ListingLine) => string | undefined) {
  return RangeSet.of(
    lines.flatMap((line, index) => {
      const name = classOf(line);
      return name ? Decoration.line({ class: name }).range(doc.line(index + 1).from) : [];
    }),
  );
}

/** A wrapped line hangs from its own indentation, which in Python is its meaning. */
function wrapping(lines: ListingLine[]): Extension {
  const hang = ({ text }: ListingLine, from: number) => {
    const depth = text.search(/\S|$/) + 2;
    const style = `padding-left: calc(${depth}ch + 6px); text-indent: -${depth}ch`;
    return Decoration.line({ attributes: { style } }).range(from);
  };
  const hangAll = ({ doc }: EditorState) => RangeSet.of(lines.map((line, i) => hang(line, doc.line(i + 1).from)));
  return [EditorView.lineWrapping, EditorView.decorations.compute([], hangAll)];
}

function stateOf({ label, lines, language, wraps }: Props, onLine: (line: ListingLine) => void): EditorState {
  const lineAt = ({ doc }: EditorState, position: number) => lines[doc.lineAt(position).number - 1] ?? { text: "" };
  const extensions = [
    [language, theme, diffTheme, selection, keymap.of(searchKeymap), EditorState.lineSeparator.of("\n")],
    EditorState.readOnly.of(true),
    wraps ? wrapping(lines) : [],
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.decorations.compute([], (state) => decorate(state, lines, ({ mark }) => mark && `${mark}-line`)),
    gutter({
      lineMarker: ({ state }, { from }) => {
        const { mark } = lineAt(state, from);
        return mark ? signs[mark] : null;
      },
    }),
    EditorView.updateListener.of(({ state, transactions }) => {
      const { empty, head } = state.selection.main;
      if (empty && transactions.some((one) => one.isUserEvent("select"))) onLine(lineAt(state, head));
    }),
  ];
  return EditorState.create({ doc: lines.map(({ text }) => text).join("\n"), extensions });
}

export function Listing(props: Props) {
  const { lines, selection: selected } = props;
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);
  const onSelect = useRef(props.onSelect);
  onSelect.current = props.onSelect;
  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its styles, so the page's policy need not allow inline ones.
    editor.current = new EditorView({ parent: host.current?.attachShadow({ mode: "open" }) });
    return () => editor.current?.destroy();
  }, []);
  useLayoutEffect(() => {
    // The editor must not be changed during its own update.
    editor.current?.setState(
      stateOf(props, ({ nodes }) => nodes && queueMicrotask(() => onSelect.current(nodes[nodes.length - 1]))),
    );
  }, [lines]);
  useLayoutEffect(() => {
    const view = editor.current as EditorView;
    const isSelected = ({ nodes }: ListingLine) => nodes?.some((node) => node === selected);
    const marks = decorate(view.state, lines, (line) => (isSelected(line) ? "selected-line" : undefined));
    view.dispatch({ effects: setSelected.of(marks) });
    const first = lines.findIndex(isSelected);
    if (first < 0 || view.hasFocus) return;
    // Only this listing scrolls, never the page around it.
    view.requestMeasure({
      read: () => view.lineBlockAt(view.state.doc.line(Math.min(first + 1, view.state.doc.lines)).from),
      write: ({ top, bottom }) => {
        const { scrollTop, clientHeight } = view.scrollDOM;
        if (top < scrollTop || bottom > scrollTop + clientHeight) view.scrollDOM.scrollTop = top - clientHeight / 3;
      },
    });
  }, [lines, selected]);
  return <div class="listing" ref={host} />;
}
