// What the window has to do with workspaces: the keys for undoing, the tab's title, and leaving.
import { effect } from "@preact/signals";
import type { WorkStore } from "./store.js";

type Direction = "undo" | "redo";

const inputTypes: Record<string, Direction | undefined> = { historyUndo: "undo", historyRedo: "redo" };

function directionOf({ key, code, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): Direction | undefined {
  if (!(ctrlKey || metaKey) || altKey) return undefined;
  // On a keyboard without Latin letters, the key's place counts.
  const letter = (/^[ -~]$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
  return letter === "z" ? (shiftKey ? "redo" : "undo") : letter === "y" && ctrlKey ? "redo" : undefined;
}

/** A field undoes its own typing. */
function isForField(event: Event): boolean {
  const [target] = event.composedPath();
  const isField = target instanceof Element && target.matches(":is(input, textarea):read-write");
  return isField || document.querySelector("dialog[open]") !== null;
}

export function attendToWindow(store: WorkStore): void {
  const move = (event: Event, direction: Direction | undefined, repeats = false) => {
    if (!direction || isForField(event)) return;
    event.preventDefault();
    const possible = store[direction].value;
    // A key that is held down stops at the workspace's beginning.
    if (possible && !(repeats && possible.leaves)) void store.attempt(possible.make);
  };
  addEventListener("keydown", (event) => move(event, directionOf(event), event.repeat));
  addEventListener("beforeinput", (event) => move(event, inputTypes[event.inputType]));
  addEventListener("beforeunload", (event) => store.shelf.saver.isAtRisk && event.preventDefault());
  effect(() => {
    if (store.openings.value > 0) document.title = `${store.workspace.value.name.value} – Relayscope`;
  });
}
