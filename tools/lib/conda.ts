// Installs programs from conda-forge into the cache.
import { cached } from "./cache.js";
import { capture, findProgram, step, ToolError } from "./process.js";

/** The cache's environment `name`, created with these packages if it is missing. */
export function condaEnvironment(name: string, packages: string[]): Promise<string> {
  return cached(name, (folder) => {
    const conda = findProgram("micromamba", "mamba", "conda");
    if (!conda) throw new ToolError(`Installing ${packages.join(" and ")} needs micromamba, mamba or conda on PATH.`);
    step(`Installing ${packages.join(" and ")} from conda-forge into ${folder}`);
    const channel = ["--override-channels", "--channel", "conda-forge"];
    capture(conda, ["create", "--yes", "--quiet", "--prefix", folder, ...channel, ...packages]);
  });
}
