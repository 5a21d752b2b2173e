// A line of text with a button that copies it.
import { useRef, useState } from "preact/hooks";

interface Props {
  label: string;
  /** The button's words. */
  action: string;
  text: string | undefined;
  placeholder: string;
  isPrimary?: boolean;
}

export function CopyField({ label, action, text, placeholder, isPrimary }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<string>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text ?? "");
      setCopied(text);
    } catch {
      // Without the browser's leave, the text is at least ready for the user's own keys.
      field.current?.focus();
    }
  };
  return (
    <div class="share-row">
      <input
        ref={field}
        class="share-text"
        aria-label={label}
        readOnly
        value={text ?? ""}
        placeholder={placeholder}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button
        type="button"
        class={isPrimary ? "button primary" : "button"}
        aria-live="polite"
        disabled={!text}
        onClick={copy}
      >
        {text && copied === text ? "Copied" : action}
      </button>
    </div>
  );
}
