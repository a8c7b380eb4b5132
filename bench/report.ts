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
