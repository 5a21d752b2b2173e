// Splits a command into words as a shell would, though no shell will run it.
import { CommandError } from "../command.js";

/** Quotes group, and nothing is expanded. On Windows a backslash belongs to a path, so it escapes nothing. */
export function shellWords(command: string, isWindows = process.platform === "win32"): string[] {
  const piece = isWindows
    ? /\s+|'(?<single>[^']*)'|"(?<double>[^"]*)"|(?<stray>['"|&;<>])|(?<plain>.)/gsu
    : /\s+|\\\n|'(?<single>[^']*)'|"(?<double>(?:[^"\\]|\\.)*)"|\\(?<escaped>.)|(?<stray>['"|&;<>\\])|(?<plain>.)/gsu;
  const words: string[] = [];
  let isInWord = false;
  for (const { groups = {} } of command.matchAll(piece)) {
    const { single, double, escaped, stray, plain } = groups as Record<string, string | undefined>;
    if (stray && "|&;<>".includes(stray))
      throw new CommandError(
        `--check runs no shell, so it cannot do "${stray}"; quote it, or put the command in a script`,
      );
    if (stray) throw new CommandError(`--check has a ${stray} that nothing closes or follows`);
    const text = single ?? (isWindows ? double : double?.replace(/\\(["\\$`])/g, "$1")) ?? escaped ?? plain;
    if (text !== undefined) words.push((isInWord ? words.pop() : "") + text);
    isInWord = text !== undefined;
  }
  if (!words[0]) throw new CommandError("--check names no program");
  return words;
}
