import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");
/** Inside the project, so that an example finds its packages, and ignored by git. */
const FOLDER = join(ROOT, "dist/examples");

/** The code blocks of a page under docs/. */
export function docExamples(page, language) {
  const blocks = readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms);
  return [...blocks].filter(([, named]) => named === language).map(([, , code]) => code);
}

/** Runs TypeScript as a module whose `holdfast/NAME` is the source of that export. */
export async function runExample(code) {
  const file = join(FOLDER, `${randomUUID()}.ts`);
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(
    file,
    code.replace(
      /"holdfast\/(\w+)"/g,
      (_, name) => `"../../src/${name === "testing" ? "cli" : "sdk"}/${name}/index.ts"`,
    ),
  );
  await import(file).finally(() => rmSync(file));
}
