// What the dialogs have in common.
import { useLayoutEffect, useRef } from "preact/hooks";
import { sentence } from "../logic/words.js";

/** For a dialog that is open for as long as it is rendered. Closing it, unlike removing it, gives the focus back. */
export function useModal() {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return { dialog, close: () => dialog.current?.close() };
}

export function CloseButton({ onClick }: { onClick(): void }) {
  return (
    <button type="button" class="dialog-close" aria-label="Close" onClick={onClick}>
      ×
    </button>
  );
}

export function Failure({ message }: { message: string | undefined }) {
  if (message === undefined) return null;
  return (
    <p class="failure" role="alert">
      {sentence(message)}
    </p>
  );
}
