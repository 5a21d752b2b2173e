// Below the toolbar: files that are on their way, and those that wait for the user's word.
import { useEffect, useState } from "preact/hooks";
import { sizeText } from "../logic/numbers.js";
import { Button, LinkButton } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import type { Offer } from "./batch.js";
import { type Desk, deskOf } from "./desk.js";
import type { Job } from "./jobs.js";

/** Most files are here sooner than this, and a row for them would only make the page jump. */
const quietTime = 300;

export function ArrivalTray({ store }: ViewProps) {
  const desk = deskOf(store);
  const offers = [...desk.late.value, ...(desk.question.value ? [desk.question.value] : [])];
  return (
    <div class="arrivals">
      {desk.jobs.all.value.map((job) => (
        <JobRow key={job} job={job} />
      ))}
      {offers.map((offer) => (
        <OfferRow key={offer} desk={desk} offer={offer} />
      ))}
    </div>
  );
}

function JobRow({ job }: { job: Job }) {
  const [what, download] = [job.what.value, job.progress.value];
  const [isShown, setShown] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setShown(true), quietTime);
    return () => clearTimeout(timer);
  }, []);
  if (!isShown) return null;
  const { received = 0, total } = download ?? {};
  const activity = `${download ? "Fetching" : "Reading"} ${what}`;
  return (
    <div class="row arrival">
      <p role="status">{activity}…</p>
      <progress key={total === undefined} aria-label={activity} {...(total && { value: received, max: total })} />
      {download && <span class="label">{`${sizeText(received)}${total ? ` of ${sizeText(total)}` : ""}`}</span>}
      <Button aria-label={`Cancel ${what}`} onClick={() => job.cancel()}>
        Cancel
      </Button>
    </div>
  );
}

function OfferRow({ desk, offer }: { desk: Desk; offer: Offer }) {
  return (
    <div class="row arrival">
      <p role="status">{offer.text}</p>
      {offer.answers.map(({ label, request }) => (
        <Button
          key={label}
          onClick={() => {
            desk.dismiss(offer);
            void desk.answer(request);
          }}
        >
          {label}
        </Button>
      ))}
      <LinkButton onClick={() => desk.dismiss(offer)}>Dismiss</LinkButton>
    </div>
  );
}
