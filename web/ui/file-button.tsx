// A button that asks for files.
import type { ComponentChildren } from "preact";

interface Props {
  children: ComponentChildren;
  multiple?: boolean;
  /** Asks for a folder, and gives all the files below it. */
  folder?: boolean;
  accept?: string;
  title?: string;
  onPick(files: File[]): void;
}

export function FileButton({ children, title, onPick, folder, ...choice }: Props) {
  const pick = (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = ""; // So that the same file can be picked again.
    if (files.length > 0) onPick(files);
  };
  return (
    <label class="button" title={title}>
      {children}
      <input
        class="unseen"
        type="file"
        {...choice}
        {...(folder && { webkitdirectory: true })}
        onChange={(event) => pick(event.currentTarget)}
      />
    </label>
  );
}
