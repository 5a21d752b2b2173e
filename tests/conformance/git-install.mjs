// Installs the checkout's last commit from a git URL, which builds all of it again, and uses the result.
// Too slow for `npm test`. Run as: node tests/conformance/git-install.mjs [REPOSITORY]
import { pathToFileURL } from "node:url";
import { root } from "../support/files.mjs";
import { createProject } from "../support/installed.mjs";
import { checkCommand, checkInspector, checkLibrary } from "../support/installed-checks.mjs";

const url = `git+${pathToFileURL(process.argv[2] ?? root).href.replace(/\/$/, "")}`;
const project = createProject(() => url);
try {
  checkLibrary(project);
  checkCommand(project);
  await checkInspector(project);
  console.log(`The library, the command and the inspector work when installed from ${url}`);
} finally {
  project.remove();
}
