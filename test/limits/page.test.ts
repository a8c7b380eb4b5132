import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createContext, runInContext } from "node:vm";
import { expect, test } from "vitest";
import { BACKUP_LIMITS } from "../../src/contract/backup.ts";
import * as limits from "../../src/contract/limits.ts";
import { RUNNER_LIMITS } from "../../src/contract/runners.ts";

const { KIB, LIMITS, MIB, TEAM_LIMITS } = limits;
const ROOT = join(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const sources = globSync("src/**/*.ts", { cwd: ROOT });

const prefixed = (prefix, table) => Object.entries(table).map(([name, value]) => [prefix + name, value]);
const TABLES = new Map([
  ...prefixed("", LIMITS),
  ...prefixed("team.", TEAM_LIMITS),
  ...prefixed("runner.", RUNNER_LIMITS),
  ...prefixed("backup.", BACKUP_LIMITS),
]);

const units = createContext({ ...limits });
const AMOUNTS = { "": 1, million: 1e6, KiB: KIB, MiB: MIB, GiB: 1024 * MIB };
const SECONDS = { second: 1, minute: 60, hour: 3600, day: 86_400 };

/** A key of the tables, or FILE.CONSTANT. */
function inCode(name) {
  if (TABLES.has(name)) return TABLES.get(name);
  const [file, constant] = name.split(".");
  const text = sources.flatMap((path) => (path.endsWith(`/${file}.ts`) ? read(path) : [])).join("");
  const [, expression] = new RegExp(`const ${constant} = (.+);`).exec(text) ?? [];
  return expression && Number(runInContext(expression, units));
}

/** In the unit that the name ends in. */
function onPage(name, figure, unit = "") {
  const perSecond = name.endsWith("_MS") ? 1000 : name.endsWith("Days") ? 1 / SECONDS.day : 1;
  return Math.round(Number(figure.replaceAll(",", "")) * (AMOUNTS[unit] ?? SECONDS[unit] * perSecond));
}

const marked = Array.from(
  read("docs/limits.md").matchAll(/([\d,.]+)(?: ([a-zA-Z]+?)s?)?<!--([\w.-]+)-->/g),
  ([, figure, unit, name]) => ({ name, value: onPage(name, figure, unit) }),
);

test("each figure of docs/limits.md that names a constant is that constant", () => {
  expect(marked.map(({ name }) => ({ name, value: inCode(name) }))).toEqual(marked);
});

test("docs/limits.md has every limit of the contract", () => {
  expect([...TABLES.keys()].filter((key) => !marked.some(({ name }) => name === key))).toEqual([]);
});
