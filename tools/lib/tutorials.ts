// Builds dist/web/tutorials/ from the Markdown in web/tutorials/.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { marked } from "marked";
import { pageTarget } from "./targets.js";

const [source, target] = ["web/tutorials", "dist/web/tutorials"];

interface Lesson {
  href: string;
  /** These are HTML. The title is the first line, and the summary the first paragraph. */
  title: string;
  summary: string;
  body: string;
}

function readLesson(name: string): Lesson {
  const body = marked
    .parse(readFileSync(`${source}/${name}`, "utf8"), { async: false })
    .replace(/href="\d+-([\w-]+)\.md"/g, 'href="$1.html"')
    // What scrolls must be within the keyboard's reach.
    .replaceAll("<pre>", '<pre tabindex="0">');
  const [title, summary] = ["h1", "p"].map((tag) => new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(body)?.[1] ?? "");
  return { href: name.replace(/^\d+-|\.md$/g, "").concat(".html"), title, summary, body };
}

function page(title: string, body: string, scripts = ""): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'">
<title>${title} · Relayscope</title>
<link rel="icon" href="../icon.svg">
<link rel="stylesheet" href="style.css">
${scripts}
</head>
<body>
<header><nav aria-label="Site"><a href="../index.html"><img src="../icon.svg" alt="">Relayscope</a><a href="index.html">Tutorials</a></nav></header>
<main>
${body}
</main>
</body>
</html>
`;
}

function lessonPage({ title, body }: Lesson, previous?: Lesson, next?: Lesson): string {
  const link = (lesson: Lesson | undefined, rel: string, word: string) =>
    lesson ? `<a rel="${rel}" href="${lesson.href}">${word}: ${lesson.title}</a>` : "";
  const onward = `<nav aria-label="Tutorials">${link(previous, "prev", "Back")}${link(next, "next", "Next")}</nav>`;
  const scripts = '<script defer src="../embed/relay-scope.js"></script>\n<script defer src="tasks.js"></script>';
  return page(title, body + onward, scripts);
}

export async function buildTutorials(): Promise<void> {
  const entryPoints = { tasks: `${source}/main.ts`, style: `${source}/tutorials.css` };
  await build({ entryPoints, outdir: target, bundle: true, minify: true, ...pageTarget });
  const names = readdirSync(source).filter((name) => /^\d+-.*\.md$/.test(name));
  const lessons = names.sort().map(readLesson);
  for (const [i, lesson] of lessons.entries())
    writeFileSync(`${target}/${lesson.href}`, lessonPage(lesson, lessons[i - 1], lessons[i + 1]));
  const items = lessons.map(({ href, title, summary }) => `<li><a href="${href}">${title}</a><p>${summary}</p></li>`);
  const { title, body } = readLesson("index.md");
  writeFileSync(`${target}/index.html`, page(title, `${body}<ol class="lessons">${items.join("\n")}</ol>`));
}
