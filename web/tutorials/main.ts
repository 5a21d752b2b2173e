// Gives each task on a tutorial's page its Check button.
import { bindingChecks } from "./checks/binding.js";
import type { Check } from "./checks/check.js";
import { faultChecks } from "./checks/faults.js";
import { halvesChecks } from "./checks/halves.js";
import { lenetChecks } from "./checks/lenet.js";
import { passChecks } from "./checks/passes.js";
import { readingChecks } from "./checks/reading.js";

const checks: Record<string, Check> = {
  ...readingChecks,
  ...lenetChecks,
  ...bindingChecks,
  ...halvesChecks,
  ...passChecks,
  ...faultChecks,
};

function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) {
  return Object.assign(document.createElement(tag), properties);
}

function addButton(task: HTMLElement): void {
  const figure = task.querySelector("relay-scope");
  if (!figure) return;
  const button = make("button", { type: "button", className: "button primary", textContent: "Check" });
  const output = make("output", {});
  const row = make("p", { className: "verdict" });
  row.append(button, output);
  figure.after(row);

  const show = (outcome: string, heading = "", text = "") => {
    output.dataset.outcome = outcome;
    output.replaceChildren(make("strong", { textContent: heading }), ` ${text}`);
  };
  let attempts = 0;
  button.addEventListener("click", async () => {
    const attempt = ++attempts;
    show("checking", "", "Running your answer…");
    const verdict = await checks[task.dataset.task ?? ""](figure).then(
      (praise) => ["right", "Right.", praise] as const,
      (error: Error) => ["wrong", "Not yet.", error.message] as const,
    );
    if (attempt === attempts) show(verdict[0], verdict[1], verdict[2]);
  });
  // A verdict on another text must not be taken for one on this.
  figure.addEventListener("relay-edit", () => {
    attempts++;
    show("");
  });
}

for (const task of document.querySelectorAll<HTMLElement>("[data-task]")) addButton(task);
