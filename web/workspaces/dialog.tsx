// The list of workspaces, and the history of the one on show.
import { useEffect, useState } from "preact/hooks";
import { newScene } from "../logic/scenes.js";
import { LinkButton } from "../ui/buttons.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useFirstRows } from "../ui/first-rows.js";
import type { WorkProps } from "./props.js";
import { WorkspaceRow } from "./row.js";
import { evictionWarning } from "./status.js";
import { timeText } from "./words.js";

const stepsAtFirst = 100;

export function WorkspacesDialog({ store, onClose }: WorkProps & { onClose(): void }) {
  const { dialog, close } = useModal();
  const [error, setError] = useState<string>();
  const [isFresh, setFresh] = useState(false);
  const { shelf } = store;
  useEffect(() => {
    const refresh = () => void shelf.refresh().then(() => setFresh(true));
    refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [shelf]);
  const act = (action: Promise<unknown>) => {
    setError(undefined);
    action.catch(({ message }: Error) => setError(message));
  };
  const shown = store.workspace.value.id;
  const rows = shelf.all.value.filter(({ id, standing }) => id === shown || standing !== "draft");
  return (
    <dialog ref={dialog} class="dialog workspaces" aria-label="Workspaces" onClose={onClose}>
      <div class="workspaces-heading">
        <h2>Workspaces</h2>
        <LinkButton onClick={() => act(store.open(newScene()).then(close))}>New workspace</LinkButton>
      </div>
      <ul class="workspaces-list" aria-label="Recent workspaces" aria-busy={!isFresh}>
        {rows.map((summary) => (
          <WorkspaceRow key={summary.id} store={store} summary={summary} act={act} onOpened={close} />
        ))}
      </ul>
      <Failure message={error} />
      {shelf.saver.isPersistent.value === false && <p class="share-caution">{evictionWarning}</p>}
      <Steps store={store} onChosen={close} />
      <CloseButton onClick={close} />
    </dialog>
  );
}

function Steps({ store, onChosen }: WorkProps & { onChosen(): void }) {
  const { history, name } = store.workspace.value;
  const { present } = history;
  const { shown, more } = useFirstRows([...history.steps.values()].reverse(), stepsAtFirst);
  const goTo = (id: string) => {
    void store.attempt(() => store.goTo(id));
    onChosen();
  };
  return (
    <>
      <h2>History of {name.value}</h2>
      <ol class="workspaces-list workspaces-steps" aria-label="History">
        {shown.map(({ id, what, time }) => (
          <li key={id} aria-current={id === present.id}>
            <button type="button" onClick={() => goTo(id)}>
              <span>{what}</span>
              <span class="label">{timeText(time)}</span>
            </button>
          </li>
        ))}
      </ol>
      {more}
    </>
  );
}
