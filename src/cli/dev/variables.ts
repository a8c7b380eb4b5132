import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent, writeAtomically } from "../files.ts";
import { tokenFile } from "../paths.ts";

/** The only environment variables that the Worker receives. */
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

/** Reads the environment, then `.dev.vars`. An empty value counts as unset, so `NAME= npm start` disables one. */
export function readVariables(): Variables {
  const file = readTextIfPresent(".dev.vars") ?? "";
  if (file.includes("\0")) throw new CommandError(".dev.vars is not UTF-8. Save it as UTF-8.");
  const all = { ...parseEnv(file), ...process.env };
  return Object.fromEntries(NAMES.map((name) => [name, all[name]?.trim()]).filter(([, value]) => value));
}

/** The configured token and key, or else those in the state folder, which are generated on first use. */
export function secretsFor(state: string, configured: Variables) {
  return {
    HOLDFAST_ADMIN_TOKEN: configured.HOLDFAST_ADMIN_TOKEN ?? readOrCreateSecret(tokenFile(state)),
    HOLDFAST_SECRET_KEY: configured.HOLDFAST_SECRET_KEY ?? readOrCreateSecret(join(state, "secret-key")),
  };
}

export function readOrCreateSecret(file: string): string {
  const stored = readTextIfPresent(file)?.trim();
  if (stored) return stored;
  const generated = randomBytes(32).toString("hex");
  writeAtomically(file, `${generated}\n`);
  return generated;
}
