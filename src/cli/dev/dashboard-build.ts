import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync, globSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { messageOf } from "../../contract/errors.ts";
import { CommandError } from "../command-error.ts";
import { IS_INSTALLED, ROOT } from "../paths.ts";
import { CACHE_DIR, exclusively } from "./cache.ts";

const BUILDS = join(CACHE_DIR, "dashboard");
/** A test checks that these cover every file that the dashboard imports. */
export const DASHBOARD_INPUTS = [
  "dashboard/**",
  "examples/**",
  "src/{sdk/client,contract,config/text}/**",
  "{package-lock,tsconfig.base}.json",
];
/** Another launcher, or an open tab, may still be using a build that has just been replaced. */
const KEEP_MS = 3_600_000;

/** Returns the folder of the built dashboard. A checkout builds it, unless a build of the same inputs exists. */
export async function builtDashboard(): Promise<string> {
  if (IS_INSTALLED) return join(ROOT, "dist/dashboard");
  for (;;) {
    const folder = currentFolder();
    if (existsSync(folder)) return folder;
    await exclusively(BUILDS, async () => existsSync(folder) || build(folder));
  }
}

function currentFolder(): string {
  const files = globSync(DASHBOARD_INPUTS, { cwd: ROOT, withFileTypes: true, exclude: ["**/node_modules"] })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const hash = createHash("sha256").update(process.env.HOLDFAST_WORKER_ORIGIN ?? "");
  for (const file of files.sort()) hash.update(`\0${relative(ROOT, file)}\0`).update(readFileSync(file));
  return join(BUILDS, hash.digest("hex").slice(0, 32));
}

/** Runs in a separate process, so that a failed build cannot affect the API. */
async function build(folder: string): Promise<void> {
  const tempFolder = `${folder}.${randomUUID()}`;
  try {
    const vite = join(createRequire(import.meta.url).resolve("vite/package.json"), "../bin/vite.js");
    const args = [vite, "build", "dashboard", "--outDir", tempFolder, "--logLevel", "error"];
    await promisify(execFile)(process.execPath, args, { cwd: ROOT, env: { ...process.env, NODE_ENV: "production" } });
    // If a source was saved during the build, the output may contain either version.
    if (currentFolder() === folder) renameSync(tempFolder, folder);
  } catch (error) {
    const cause = stripVTControlCharacters(messageOf(error))
      .replace(/^Command failed.*\n/, "")
      .split("\n", 15)
      .join("\n")
      .trim();
    throw new CommandError(
      `The dashboard could not be built; the API is not affected. Run \`npm ci\`, then reload the page.\n\n${cause}`,
    );
  } finally {
    rmSync(tempFolder, { recursive: true, force: true });
  }

  for (const other of readdirSync(BUILDS).map((name) => join(BUILDS, name))) {
    const builtAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (builtAt < Date.now() - KEEP_MS) rmSync(other, { recursive: true, force: true });
  }
}
