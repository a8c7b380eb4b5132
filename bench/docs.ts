import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../src/cli/paths.ts";

const PAGE = join(ROOT, "docs/benchmarks.md");

/** Replaces what stands between a benchmark's two markers. */
export function writeToDocs(name: string, table: string): void {
  const [opening, closing] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const page = readFileSync(PAGE, "utf8");
  const [from, to] = [page.indexOf(opening), page.indexOf(closing)];
  if (from === -1 || to < from) throw new Error(`Put ${opening} and ${closing} in ${PAGE}, where the table belongs.`);
  writeFileSync(PAGE, `${page.slice(0, from)}${opening}\n${table}\n${page.slice(to)}`);
  execFileSync("npx", ["biome", "format", "--write", PAGE], { cwd: ROOT });
}
