import type { Entry } from "./contents.ts";
import type { InstalledPackage } from "./install.ts";

/** Lists each package's contents and the access it requests. After an update, marks the new requests. */
export function describePackages({ items }: { items: InstalledPackage[] }): string {
  return items.map(describePackage).join("\n\n") || "There are no packages. Add one with `holdfast add SOURCE`.";
}

function describePackage({ name, source, commit, changed, entries, previous_entries }: InstalledPackage): string {
  const heading = `@${name}: ${source}${commit ? ` at ${commit.slice(0, 12)}` : ""}`;
  if (previous_entries && !changed) return `${heading} is up to date.`;

  function describeEntry({ reference, kind, asks, problem }: Entry): string[] {
    const before = previous_entries?.find((entry) => entry.reference === reference)?.asks;
    const marked = (key: string, ask: string) =>
      previous_entries && !before?.[key]?.includes(ask) ? `${ask} [new]` : ask;
    return [
      `  ${kind} ${reference}`,
      ...Object.entries(asks).map(([key, list]) => `    ${key}: ${list.map((ask) => marked(key, ask)).join(", ")}`),
      ...(problem === null ? [] : [`    The access it requests cannot be determined. ${problem}`]),
    ];
  }
  return [heading, ...entries.flatMap(describeEntry)].join("\n");
}
