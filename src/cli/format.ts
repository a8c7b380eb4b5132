import type { Run, Usage } from "../contract/runs.ts";

const COUNT = new Intl.NumberFormat("en-US");
const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 9 });

export const count = (value: number) => COUNT.format(value);

/** Exact to the nano-dollar, like the ledger. */
export const dollars = (value: number) => DOLLARS.format(value);

export function formatCost({ cost_usd, cost_estimated }: Pick<Run, "cost_usd" | "cost_estimated">): string {
  return cost_estimated ? `${dollars(cost_usd)} (estimated)` : dollars(cost_usd);
}

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const time = (iso: string) => iso.replace(/\.\d+Z$/, "Z");

export function tokens({ input_tokens, cache_read_tokens, output_tokens }: Usage): string {
  const cached = cache_read_tokens > 0 ? ` (${count(cache_read_tokens)} cached)` : "";
  return `${count(input_tokens)} tokens in${cached}, ${count(output_tokens)} out`;
}

/** The start of a text, on one line. */
export function excerpt(text: string, maxCharacters = 60): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.length > maxCharacters
    ? `${characters.slice(0, maxCharacters - 1).join("")}…`
    : characters.join("");
}

/** Rows of cells, with the columns lined up. */
export function columns(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => cell.replace(/\s+/g, " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const line = (row: string[]) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ");
  return cells.map((row) => line(row).trimEnd()).join("\n");
}

/** Lines up names and values. Skips entries without a value. */
export function keyValues(of: Record<string, string | null | undefined>): string {
  return columns(Object.entries(of).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** One row per item. The keys of `cells` are the headings. */
export function table<Item>(items: Item[], cells: Record<string, (item: Item) => string>): string {
  return columns([Object.keys(cells), ...items.map((item) => Object.values(cells).map((cell) => cell(item)))]);
}

/** Quotes an argument, if needed, in a command that the user may paste. */
export const shellQuote = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

export const formatScore = (score: number | null) => score?.toFixed(2) ?? "-";
