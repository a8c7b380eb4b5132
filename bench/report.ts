export interface Report {
  title: string;
  /** The first row is the heading. */
  table: string[][];
  /** For `--json`. */
  figures: Record<string, unknown>;
}

export type Workload = (options: { quick: boolean }) => Promise<Report>;

/** By nearest rank. */
export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export function figure(value: number, decimals = 0): string {
  if (Number.isNaN(value)) return "n/a";
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

export function toMarkdown([heading = [], ...rows]: Report["table"]): string {
  const rule = heading.map((_, column) => (column === 0 ? "---" : "---:"));
  return [heading, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export interface Growth {
  key: string;
  label: string;
  fewMs: number;
  manyMs: number;
}

/** The same work at a usual size and at ten times that. `heading` names the method and the two sizes. */
export function growthReport({
  title,
  heading,
  rows,
}: {
  title: string;
  heading: [string, string, string];
  rows: Growth[];
}): Report {
  const [method, few, many] = heading;
  return {
    title,
    table: [
      [method, `${few} (ms)`, `${many} (ms)`, "Ratio"],
      ...rows.map(({ label, fewMs, manyMs }) => [
        label,
        figure(fewMs, 1),
        figure(manyMs, 1),
        figure(manyMs / fewMs, 2),
      ]),
    ],
    figures: Object.fromEntries(
      rows.map(({ key, fewMs, manyMs }) => [key, { few_ms: fewMs, many_ms: manyMs, ratio: manyMs / fewMs }]),
    ),
  };
}
