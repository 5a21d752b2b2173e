// Choosing one of a few options, or turning something on.

interface ChoiceProps<T extends string> {
  label: string;
  options: readonly (readonly [value: T, text: string])[];
  value: T;
  onChange(value: T): void;
}

/** With only one option there is nothing to show, here or in a `Menu`. */
export function Segments<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  if (options.length < 2) return null;
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Select({
  label,
  options,
  value,
  onChange,
  ...look
}: ChoiceProps<string> & { class?: string; title?: string }) {
  return (
    <select {...look} aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Menu(props: ChoiceProps<string>) {
  if (props.options.length < 2) return null;
  return (
    <label class="menu">
      {props.label}
      <Select {...props} />
    </label>
  );
}

interface CheckboxProps {
  label: string;
  isOn: boolean;
  onChange(isOn: boolean): void;
  class?: string;
  title?: string;
}

export function Checkbox({ label, isOn, onChange, class: look = "", title }: CheckboxProps) {
  return (
    <label class={`checkbox ${look}`} title={title}>
      <input type="checkbox" checked={isOn} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}
