// What goes into a link and into an exported file, and what stays behind.
import type { SharedItem, UsedPart } from "relayscope";
import { sizeText } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";

const ways = { carried: "carried", url: "by URL", name: "by name only" };

const describe = (item: SharedItem | undefined) => item && `${sizeText(item.size)}, ${ways[item.way]}`;

/** Both lists are of one scene, and so in one order. There is no `link` if it could not be made. */
export function Contents({ link, page }: { link: SharedItem[] | undefined; page: SharedItem[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it.
    <section class="share-contents" aria-label="What goes in" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">What goes in</th>
            <th scope="col">The link</th>
            <th scope="col">The exported file</th>
          </tr>
        </thead>
        <tbody>
          {page.map((item, index) => (
            <tr key={index}>
              <th scope="row">
                {(link?.[index] ?? item).name.replace(/^the /, "The ")}
                <span class="label">{link?.[index].url ?? item.url}</span>
              </th>
              <td>{describe(link?.[index])}</td>
              <td>{describe(item)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function Omissions({ leftOut, warnings }: Omit<UsedPart, "scene">) {
  return (
    <>
      {leftOut.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it.
        <section class="share-contents" aria-label="Left out" tabIndex={0}>
          <p class="label">Left out</p>
          <ul>
            {leftOut.map(({ what, why }, index) => (
              <li key={index}>{sentence(`${what}: ${why}`)}</li>
            ))}
          </ul>
        </section>
      )}
      {warnings.length > 0 && <p class="share-caution">{warnings.map(sentence).join(" ")}</p>}
    </>
  );
}
