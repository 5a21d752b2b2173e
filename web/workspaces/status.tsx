// Whether the work is saved.
import { filesOf } from "relayscope";
import { exportedPage } from "../share/host.js";
import { Button } from "../ui/buttons.js";
import type { WorkProps } from "./props.js";
import type { WorkStore } from "./store.js";

export const evictionWarning =
  "The browser has refused to make this storage persistent, so it may clear it when the disk is nearly full or after some time without a visit. Export what matters, from Share.";

function statusOf({ workspace, scene, files, shelf: { saver } }: WorkStore): { text: string; why?: string } {
  const [attempt, standing] = [saver.unsaved.value.get(workspace.value), workspace.value.standing.value];
  if (attempt?.problem !== undefined) return { text: "Not saved", why: attempt.problem };
  if (standing !== "kept") return { text: "Unchanged", why: "It joins your saved workspaces once you change it." };
  if (attempt) return { text: "Saving…" };
  const blobs = [...files.select(filesOf(scene.value)).values()];
  if (blobs.some((blob) => files.isOnDisk(blob)))
    return {
      text: "Partly saved",
      why: "Its files are too large to copy, so it asks for them after a reload.",
    };
  const isPersistent = saver.isPersistent.value;
  if (isPersistent) return { text: "Saved" };
  return { text: "Saved for now", why: isPersistent === false ? evictionWarning : undefined };
}

export function SavingStatus({ store }: WorkProps) {
  const { text, why } = statusOf(store);
  return (
    <span class="label workspace-status" title={why}>
      {exportedPage === undefined && text}
    </span>
  );
}

export function SavingFailures({ store }: WorkProps) {
  const { saver } = store.shelf;
  const failures = saver.failures.value;
  if (failures.length === 0) return null;
  const names = failures.map(({ workspace }) => `“${workspace.name.value}”`).join(", ");
  return (
    <div class="saving-failure">
      <p role={exportedPage === undefined ? "alert" : "status"}>
        <strong>Not saved: {names}.</strong> {[...new Set(failures.map(({ problem }) => problem))].join(" ")}
        {exportedPage === undefined && " To keep the work, export it from Share."}
      </p>
      {exportedPage === undefined && <Button onClick={() => saver.retry()}>Try again</Button>}
    </div>
  );
}
