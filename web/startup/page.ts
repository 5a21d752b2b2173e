// Says why the inspector did not start. It is a script of its own, and so runs where the inspector's does not parse.
import { createNotice, isSupported, requirement, tooOld } from "./browsers.js";

let failure: string | undefined;

// A script that does not load tells only its own element, so this listens on the event's way down.
addEventListener(
  "error",
  (event) => {
    if (event.target instanceof HTMLScriptElement) {
      failure = "Relayscope's script did not load. Open this page from a web server that has all of the site's files.";
    } else if (event.message) {
      failure = `Relayscope did not start (${event.message}). ${requirement}`;
    }
  },
  true,
);

// By then the inspector's module has run.
addEventListener("DOMContentLoaded", () => {
  const reason = isSupported() ? failure : tooOld;
  if (reason && !document.querySelector(".app")) document.body.appendChild(createNotice(reason));
});
