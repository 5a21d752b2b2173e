// Below the text: the error, or what the user should know before trusting the numbers.
import { countOf } from "../logic/numbers.js";
import type { ViewProps } from "./app.js";
import { Names } from "./names.js";

export function Notices({ store, state }: ViewProps) {
  const { problem, result } = state;
  return (
    <div class="notices">
      {problem && (
        <p class="notice error" role="alert">
          <strong>{problem.line ? `Error at line ${problem.line}` : "Error"}</strong>
          {problem.message}
        </p>
      )}
      {result?.warnings.map((warning) => (
        <p class="notice warning" key={warning}>
          <strong>Warning</strong>
          {warning}
        </p>
      ))}
      {result && result.generated.length > 0 && (
        <p class="notice generated">
          <strong>{countOf(result.generated.length, "generated value")}</strong>
          Made up from the seed. Open tensor files to use real ones.
          <Names store={store} state={state} names={result.generated} />
        </p>
      )}
    </div>
  );
}
