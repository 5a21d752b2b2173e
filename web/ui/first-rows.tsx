// A long list that shows its start until the user asks for all of it.
import { useState } from "preact/hooks";
import { LinkButton } from "./buttons.js";

export function useFirstRows<T>(rows: T[], atFirst: number) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? rows : rows.slice(0, atFirst);
  const more = shown.length < rows.length && (
    <LinkButton onClick={() => setShowsAll(true)}>Show all {rows.length}</LinkButton>
  );
  return { shown, more };
}
