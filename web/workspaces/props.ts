import type { WorkStore } from "./store.js";

/** For the views that only the inspector has. */
export interface WorkProps {
  store: WorkStore;
}
