// The program's text: a transparent text area over a coloured copy of the lines that are in sight.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { highlight } from "../logic/highlight.js";
import { findItem } from "../logic/store.js";
import type { Item } from "../protocol.js";
import type { ViewProps } from "./app.js";

/** In pixels. Fixed, so that a line's position is known without drawing those above it. */
const lineHeight = 22;
const linesDrawn = 150;

export function Editor({ store, state }: ViewProps) {
  const { result, problem, modelFile } = state;
  const text = modelFile ? (result?.listing ?? "") : state.text;
  const lines = useMemo(() => text.split("\n"), [text]);
  const itemByLine = useMemo(() => new Map(result?.items.map((item) => [item.line, item])), [result]);
  const selectedLine = findItem(result, state.selected)?.line;
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [caretLine, setCaretLine] = useState(0);
  const area = useRef<HTMLTextAreaElement>(null);

  const lineOfInterest = problem?.line ?? selectedLine;
  useLayoutEffect(() => reveal(area.current, lineOfInterest), [lineOfInterest]);

  const trackCaret = ({ value, selectionStart }: HTMLTextAreaElement) => {
    const line = value.slice(0, selectionStart).split("\n").length;
    setCaretLine(line);
    return line;
  };
  const edit = (target: HTMLTextAreaElement) => {
    trackCaret(target);
    store.edit(target.value);
  };
  const followCaret = (target: HTMLTextAreaElement) => store.selectLine(trackCaret(target));
  const first = Math.max(0, Math.floor(scroll.top / lineHeight) - 1);
  return (
    <div class="editor" style={{ "--line-height": `${lineHeight}px`, "--scroll-left": `${scroll.left}px` }}>
      <div class="lines" aria-hidden="true" style={{ translate: `0 ${first * lineHeight - scroll.top}px` }}>
        {lines.slice(first, first + linesDrawn).map((line, i) => {
          const number = first + i + 1;
          const errorColumn = !state.busy && problem?.line === number ? (problem.column ?? 1) : undefined;
          const item = itemByLine.get(number);
          const [isSelected, hasCaret] = [number === selectedLine, number === caretLine];
          return <Line key={number} {...{ number, line, item, errorColumn, isSelected, hasCaret }} />;
        })}
      </div>
      <textarea
        ref={area}
        aria-label="Relay text"
        placeholder={modelFile ? "" : "Paste Relay text here, or drop a model"}
        value={text}
        readOnly={modelFile !== null}
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => edit(event.currentTarget)}
        onScroll={({ currentTarget }) => setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })}
        onClick={(event) => followCaret(event.currentTarget)}
        onKeyUp={(event) => /^(Arrow|Page)/.test(event.key) && followCaret(event.currentTarget)}
      />
    </div>
  );
}

interface LineProps {
  number: number;
  line: string;
  item: Item | undefined;
  isSelected: boolean;
  hasCaret: boolean;
  errorColumn: number | undefined;
}

function Line({ number, line, item, isSelected, hasCaret, errorColumn }: LineProps) {
  const tokens = useMemo(() => highlight(line), [line]);
  return (
    <div
      class="line"
      data-line={number}
      data-selected={isSelected}
      data-caret={hasCaret}
      data-error={errorColumn !== undefined}
    >
      <span class="line-number">{number}</span>
      <span class="line-text">
        <code>
          {tokens.map(({ kind, text }, i) => (
            <span key={i} class={`token-${kind}`}>
              {text}
            </span>
          ))}
        </code>
        {errorColumn !== undefined && <Underline line={line} column={errorColumn} />}
      </span>
      <span class="line-shape">{item?.shape}</span>
    </div>
  );
}

/** An invisible copy of the line puts the mark under the right word, however wide the characters before it. */
function Underline({ line, column }: { line: string; column: number }) {
  const characters = [...line];
  const word = /^[^\s,;()]+|^./.exec(characters.slice(column - 1).join(""))?.[0] ?? " ";
  return (
    <code class="underline">
      {characters.slice(0, column - 1).join("")}
      <u>{word}</u>
    </code>
  );
}

/** Scrolls to a line, but never while the user is working in the text. */
function reveal(area: HTMLTextAreaElement | null, line: number | null | undefined): void {
  if (!area || !line || area === document.activeElement) return;
  const top = (line - 1) * lineHeight;
  if (top + lineHeight < area.scrollTop || top > area.scrollTop + area.clientHeight) {
    area.scrollTop = top - area.clientHeight / 3;
  }
}
