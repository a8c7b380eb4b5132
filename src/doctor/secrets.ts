import type { Secrets } from "../access/secrets.ts";
import { SecretName } from "../contract/fields.ts";
import { secretNames } from "../spec/templates.ts";
import { fail, failWith, orPass, type Result } from "./finding.ts";

const NAMING_KEYS = ["secret", "previous_secret", "api_key_secret"];

function namesIn(value: unknown, key = ""): string[] {
  if (typeof value === "string")
    return NAMING_KEYS.includes(key) && SecretName.safeParse(value).success ? [value] : secretNames(value);
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) => namesIn(inner, name));
}

/** Reads each secret that `configuration` names, since one stored under another key is as good as missing. */
export async function checkSecrets(configuration: unknown, secrets: Pick<Secrets, "read">): Promise<Result[]> {
  const names = [...new Set(namesIn(configuration))];
  if (names.length === 0) return [];
  const problemOf = (name: string) =>
    secrets
      .read(name)
      .then(
        (value) =>
          value === undefined ? fail(`The secret ${name} is not set.`, `Run \`holdfast secrets set ${name}\`.`) : [],
        failWith,
      );
  return orPass((await Promise.all(names.map(problemOf))).flat(), `Set: ${names.join(", ")}.`);
}
