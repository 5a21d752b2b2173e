// The selected tensor: what it is, where it came from, its statistics and its values.
import { findItem, itemsOnLine } from "../logic/store.js";
import type { Item, TensorView } from "../protocol.js";
import type { ViewProps } from "./app.js";
import { Names } from "./names.js";
import { Statistics } from "./statistics.js";
import { Values } from "./values.js";

export function TensorPanel({ store, state }: ViewProps) {
  const { result, view, viewProblem } = state;
  // Until another tensor arrives the last stays, under its own name.
  const item = findItem(result, view?.name ?? state.selected);
  return (
    <section class="tensor" aria-label="Tensor">
      {item ? <Heading store={store} state={state} item={item} /> : <p class="empty">{emptyText(state)}</p>}
      {viewProblem && <p class="empty">{viewProblem.message}</p>}
      {view && view.fields.length > 0 && <Fields store={store} state={state} view={view} />}
      {view && <Statistics view={view} />}
      {view && <Values view={view} moveTo={(origin) => store.show({ name: view.name, field: view.field, origin })} />}
    </section>
  );
}

function emptyText({ busy, problem }: ViewProps["state"]): string {
  if (busy) return "Running…";
  return problem
    ? "Tensors appear here once the program runs."
    : "Paste a program, then click a line to see its tensor.";
}

function Heading({ store, state, item }: ViewProps & { item: Item }) {
  const { result, view } = state;
  const neighbours = itemsOnLine(result, item.line).map(({ name }) => name);
  const related = (label: string, names: string[]) => (
    <div class="related">
      <span class="label">{label}</span>
      <Names store={store} state={state} names={names} />
    </div>
  );
  return (
    <header>
      <div class="title">
        <h2>{item.name}</h2>
        <span class="op">{item.op}</span>
        {result?.generated.includes(item.name) && <span class="badge">generated</span>}
      </div>
      {view && <p class="type">{`Tensor[(${view.shape.join(", ")}), ${view.dtype}]`}</p>}
      {item.aliases.length > 0 && <p class="aliases">{item.aliases.join(", ")}</p>}
      {item.inputs.length > 0 && related("Inputs", item.inputs)}
      {neighbours.length > 1 && related("On this line", neighbours)}
    </header>
  );
}

function Fields({ store, view }: ViewProps & { view: TensorView }) {
  return (
    <div class="related">
      <span class="label">Tuple field</span>
      <span class="names">
        {view.fields.map((path, field) => (
          <button
            key={path}
            type="button"
            class="name"
            aria-pressed={field === view.field}
            onClick={() => store.show({ name: view.name, field, origin: [] })}
          >
            {path}
          </button>
        ))}
      </span>
    </div>
  );
}
