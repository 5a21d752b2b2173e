// The toolbar's part: the workspace on show, and undoing.
import { useState } from "preact/hooks";
import { WorkspacesDialog } from "./dialog.js";
import type { WorkProps } from "./props.js";
import { SavingStatus } from "./status.js";

export function WorkspaceBar({ store }: WorkProps) {
  const [isOpen, setOpen] = useState(false);
  const {
    id,
    history,
    name: { value: name },
  } = store.workspace.value;
  return (
    <div class="workspace-bar" data-place={`${id} ${history.present.id}`}>
      <button
        type="button"
        class="button workspace-name"
        aria-label={`Workspaces: ${name}`}
        title="Workspaces and history"
        onClick={() => setOpen(true)}
      >
        <span>{name}</span>
      </button>
      <MoveButton store={store} direction="undo" />
      <MoveButton store={store} direction="redo" />
      <SavingStatus store={store} />
      {isOpen && <WorkspacesDialog store={store} onClose={() => setOpen(false)} />}
    </div>
  );
}

function MoveButton({ store, direction }: WorkProps & { direction: "undo" | "redo" }) {
  const move = store[direction].value;
  const label = direction === "undo" ? "Undo" : "Redo";
  return (
    <button
      type="button"
      class={`button workspace-${direction}`}
      aria-label={label}
      title={move ? `${label}: ${move.what}` : `Nothing to ${direction}`}
      disabled={!move}
      onClick={() => move && store.attempt(move.make)}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d="M6 2.5 2.5 6 6 9.5M2.5 6H10a3.5 3.5 0 0 1 0 7H7" />
      </svg>
    </button>
  );
}
