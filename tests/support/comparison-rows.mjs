// Prints a comparison, for the scripts that try many.

const decibels = (measures) => (measures?.snr == null ? "" : `${measures.snr.toFixed(1)} dB`);

export function printRows({ rows, ranking }) {
  for (const row of rows) {
    const own = row.own ? `own ${decibels(row.own)}, ${row.own.outside} outside` : "";
    const cells = [row.verdict.padEnd(9), decibels(row).padStart(11), `${row.outside} outside`.padStart(14)];
    console.log(`  ${cells.join(" ")}  ${own.padEnd(28)} ${row.name} (${row.op}) = ${row.key}  ${row.note ?? ""}`);
  }
  console.log(`  Ranking: ${ranking.slice(0, 5).join(", ")}`);
}
