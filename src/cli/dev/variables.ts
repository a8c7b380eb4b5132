import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent, writeAtomically } from "../files.ts";
import { tokenFile } from "../paths.ts";

/** All that the Worker gets to see of the environment. */
const NAMES = [
  "HOLDFAST_ADMIN_TOKEN",
  "HOLDFAST_SECRET_KEY",
  "HOLDFAST_SECOND_SECRET_KEY",
  "HOLDFAST_DNS_URL",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_BASE_URL",
  "OPENAI_API_KEY",
  "OPENAI_BASE_URL",
] as const;

export type Variables = Partial<Record<(typeof NAMES)[number], string>>;

/** From the environment, or else `.dev.vars`. An empty value counts as none, so `NAME= npm start` switches one off. */
export function givenVariables(): Variables {
  const file = readTextIfPresent(".dev.vars") ?? "";
  if (file.includes("\0")) throw new CommandError(".dev.vars is not UTF-8. Save it as that.");
  const all = { ...parseEnv(file), ...process.env };
  return Object.fromEntries(NAMES.map((name) => [name, all[name]?.trim()]).filter(([, value]) => value));
}

/** The token and the key as given, or else those kept in the state, which are made on first use. */
export function secretsFor(state: string, given: Variables) {
  return {
    HOLDFAST_ADMIN_TOKEN: given.HOLDFAST_ADMIN_TOKEN ?? keptSecret(tokenFile(state)),
    HOLDFAST_SECRET_KEY: given.HOLDFAST_SECRET_KEY ?? keptSecret(join(state, "secret-key")),
  };
}

export function keptSecret(file: string): string {
  const kept = readTextIfPresent(file)?.trim();
  if (kept) return kept;
  const made = randomBytes(32).toString("hex");
  writeAtomically(file, `${made}\n`);
  return made;
}
