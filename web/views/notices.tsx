// Below the text: the error, or what the user should know before trusting the numbers.
import { ReleaseButtons } from "../source/release.js";
import { LinkButton } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";

export function Notices({ store }: ViewProps) {
  const [problem, run, complaint] = [store.runs.problem.value, store.runs.latest.value, store.complaint.value];
  const current = problem && !run?.failed ? undefined : run;
  if (!problem && !complaint && !current?.problems.length && !current?.warnings.length) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it.
    <section class="notices" aria-label="Errors and warnings" tabIndex={0}>
      {complaint && (
        <p class="notice error" role="alert">
          <strong>Not done</strong>
          {complaint} <LinkButton onClick={() => store.attempt(() => {})}>Dismiss</LinkButton>
        </p>
      )}
      {problem && (
        <p class="notice error" role="alert">
          <strong>{problem.line ? `Error at line ${problem.line}` : "Not run"}</strong>
          {problem.message}
          <ReleaseButtons message={problem.message} choose={(tvm) => store.change({ tvm })} />
        </p>
      )}
      {current?.problems.map(({ file, message }) => (
        <p class="notice error" role="alert" key={file}>
          <strong>{file} is not used</strong>
          {message}
        </p>
      ))}
      {current?.warnings.map((warning) => (
        <p class="notice" key={warning}>
          <strong>Warning</strong>
          {warning}
        </p>
      ))}
    </section>
  );
}
