// The handle that widens or narrows the program's pane.

interface Props {
  /** As a percentage of the page's width. */
  share: number;
  onMove(share: number): void;
}

const [least, most] = [25, 70];
const keySteps: Record<string, number> = { ArrowLeft: -5, ArrowRight: 5 };

export function Splitter({ share, onMove }: Props) {
  const moveTo = (wanted: number) => onMove(Math.min(most, Math.max(least, wanted)));
  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label="Width of the source"
      aria-orientation="vertical"
      aria-valuemin={least}
      aria-valuemax={most}
      aria-valuenow={Math.round(share)}
      onKeyDown={({ key }) => key in keySteps && moveTo(share + keySteps[key])}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && moveTo((100 * event.clientX) / innerWidth)
      }
    />
  );
}
