import type { Secrets, Survey } from "../access/secrets.ts";
import { SecretName } from "../contract/fields.ts";
import { secretNames } from "../spec/templates.ts";
import { fail, failWith, orPass, type Result, warn } from "./finding.ts";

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

const ROTATE = "Run `holdfast secrets rotate`.";
const some = (names: string[]) => names.slice(0, 10).join(", ") + (names.length > 10 ? " and more" : "");

/** Says where a rotation stands, and its next step. */
export function checkKeys({ keys, unreadable, outdated }: Survey): Result[] {
  const problems: Result[] = [];
  if (unreadable.length > 0) {
    const remedy = `Store each again, or set HOLDFAST_SECOND_SECRET_KEY to its key. ${ROTATE}`;
    problems.push(fail(`No key that is set opens ${some(unreadable)}.`, remedy));
  }
  if (outdated.length > 0) {
    const state = keys > 1 ? "Not yet under both keys" : "Still under a former key too";
    problems.push(warn(`${state}: ${some(outdated)}.`, ROTATE));
  } else if (keys > 1) {
    const remedy = "Set HOLDFAST_SECRET_KEY to the key that is to stay, and delete HOLDFAST_SECOND_SECRET_KEY.";
    problems.push(warn("Two keys are set, and either opens what the other does.", remedy));
  }
  return orPass(problems, "HOLDFAST_SECRET_KEY is set, and opens every secret.");
}
