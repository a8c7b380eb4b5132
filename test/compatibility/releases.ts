import { createHash } from "node:crypto";
import { globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../src/cli/paths.ts";

export const RELEASES_DIR = join(import.meta.dirname, "releases");

/** The variables of the deployment that each release's state and backup come from. */
export const ENV = { HOLDFAST_SECRET_KEY: "the key of the snapshots" };

/** What `npm run snapshot` has kept of each release, oldest first. */
export const releases = () =>
  readdirSync(RELEASES_DIR)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((version) => {
      const path = (name) => join(RELEASES_DIR, version, name);
      return { version, path, json: (name) => JSON.parse(readFileSync(path(name), "utf8")) };
    });

/** Each migration's hash, and its time, by which an object tells whether it has had it. */
export function migrationsNow() {
  const journals = globSync("migrations/*/meta/_journal.json", { cwd: ROOT }).sort();
  const entries = journals.flatMap((journal) => {
    const store = journal.split(/[\\/]/)[1];
    return JSON.parse(readFileSync(join(ROOT, journal), "utf8")).entries.map(({ tag, when, idx }) => {
      const text = readFileSync(join(ROOT, "migrations", store, `${tag}.sql`), "utf8").replaceAll("\r\n", "\n");
      return [`${store}/${tag}.sql`, { idx, when, sha256: createHash("sha256").update(text).digest("hex") }];
    });
  });
  return Object.fromEntries(entries);
}

/** Each way of calling a command, as a line. */
export async function commandsNow() {
  const files = globSync(join(ROOT, "src/cli/commands/*.ts")).sort();
  const exported = (await Promise.all(files.map((file) => import(file)))).flatMap(Object.values);
  return exported.filter((value) => value?.registeredArguments).flatMap((command) => usesOf(command, "holdfast"));
}

function usesOf(command, above) {
  const name = `${above} ${command.name()}`;
  const { registeredArguments: words, options } = command;
  const needed = words.filter(({ required }) => required).length;
  const most = words.length + (words.at(-1)?.variadic ? 1 : 0);
  const flagsOf = ({ short, long, required, argChoices = [required ? "VALUE" : ""] }) =>
    [short, long].filter(Boolean).flatMap((flag) => argChoices.map((value) => `${name} ${flag} ${value}`.trim()));
  const mandatory = options.filter((option) => option.mandatory).map(({ long }) => ` ${long} VALUE`);
  return [
    ...Array.from(
      { length: most - needed + 1 },
      (_, more) => name + " WORD".repeat(needed + more) + mandatory.join(""),
    ),
    ...options.flatMap(flagsOf),
    ...command.commands.flatMap((below) => usesOf(below, name)),
  ];
}
