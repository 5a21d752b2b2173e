// A button that asks for files.
import type { ComponentChildren } from "preact";

interface Props {
  children: ComponentChildren;
  multiple?: boolean;
  accept?: string;
  title?: string;
  onPick(files: File[]): void;
}

export function FileButton({ children, title, onPick, ...choice }: Props) {
  const pick = (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = ""; // So that the same file can be picked again.
    if (files.length > 0) onPick(files);
  };
  return (
    <label class="button" title={title}>
      {children}
      <input class="unseen" type="file" {...choice} onChange={(event) => pick(event.currentTarget)} />
    </label>
  );
}
