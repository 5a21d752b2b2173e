// One workspace in the list, to reopen, rename or delete.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sizeText } from "../logic/numbers.js";
import { Button, LinkButton } from "../ui/buttons.js";
import type { WorkProps } from "./props.js";
import { timeText } from "./words.js";
import type { Summary } from "./workspace.js";

interface Props extends WorkProps {
  summary: Summary;
  /** Shows why an action failed. */
  act(action: Promise<unknown>): void;
  onOpened(): void;
}

export function WorkspaceRow({ store, summary, act, onOpened }: Props) {
  const { id, name, standing, time, bytes } = summary;
  const [mode, setMode] = useState<"rename" | "delete" | "done">();
  const row = useRef<HTMLLIElement>(null);
  // Each change of mode removes the control that had the focus.
  useLayoutEffect(() => {
    const first = mode && row.current?.querySelector<HTMLElement>("input, button");
    first?.focus();
    if (first instanceof HTMLInputElement) first.select();
  }, [mode]);
  const [isShown, isElsewhere] = [id === store.workspace.value.id, store.shelf.elsewhere.value.has(id)];
  const cancel = <Button onClick={() => setMode("done")}>Cancel</Button>;
  const rename = (event: SubmitEvent) => {
    event.preventDefault();
    act(store.rename(id, String(new FormData(event.target as HTMLFormElement).get("name")).trim()));
    setMode("done");
  };
  // This button appears under the pointer, so the second half of a double click is no answer.
  const remove = ({ detail }: MouseEvent) => detail < 2 && act(store.remove(id));
  const facts = [
    isShown ? "on show" : isElsewhere ? "open in another tab, so it opens as a copy" : timeText(time),
    bytes > 0 && sizeText(bytes),
    standing === "visit" && "not saved until you change it",
  ];
  return (
    <li ref={row} aria-current={isShown}>
      {mode === "rename" ? (
        <form onSubmit={rename}>
          <input class="share-text" name="name" aria-label="Name" defaultValue={name} required pattern=".*\S.*" />
          <button type="submit" class="button primary">
            Rename
          </button>
          {cancel}
        </form>
      ) : mode === "delete" ? (
        <>
          <p>Delete “{name}”, with its files and history? This cannot be undone.</p>
          {cancel}
          <button type="button" class="button failure" onClick={remove}>
            Delete
          </button>
        </>
      ) : (
        <>
          <button type="button" onClick={() => act(store.reopen(id).then(onOpened))}>
            <span>{name}</span>
            <span class="label">{facts.filter(Boolean).join(" · ")}</span>
          </button>
          {!isElsewhere && (
            <>
              <LinkButton aria-label={`Rename ${name}`} onClick={() => setMode("rename")}>
                Rename
              </LinkButton>
              <LinkButton aria-label={`Delete ${name}`} onClick={() => setMode("delete")}>
                Delete
              </LinkButton>
            </>
          )}
        </>
      )}
    </li>
  );
}
