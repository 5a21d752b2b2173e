// A row of names, each of which selects its tensor. Generated ones are marked.
import { useState } from "preact/hooks";
import type { ViewProps } from "./app.js";

const shownAtFirst = 12;

export function Names({ store, state, names }: ViewProps & { names: string[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const generated = new Set(state.result?.generated);
  const shown = showsAll ? names : names.slice(0, shownAtFirst);
  return (
    <span class="names">
      {shown.map((name, i) => (
        <button
          key={i}
          type="button"
          class="name"
          data-generated={generated.has(name)}
          title={generated.has(name) ? "Generated" : undefined}
          aria-pressed={name === state.selected}
          onClick={() => store.select(name)}
        >
          {name}
        </button>
      ))}
      {shown.length < names.length && (
        <button type="button" class="more" onClick={() => setShowsAll(true)}>
          and {names.length - shown.length} more
        </button>
      )}
    </span>
  );
}
