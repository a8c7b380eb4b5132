import { looksLikeKey, maskedName } from "../../config/secret-names.ts";
import type { KeyReport, Secrets } from "../../core/index.ts";
import { fail, failWith, orPass, type Result, warn } from "./finding.ts";

/** Reads each secret, since one that was encrypted with another key is unusable. */
export async function checkSecrets(names: string[], secrets: Pick<Secrets, "read">): Promise<Result[]> {
  if (names.length === 0) return [];
  const problemOf = (name: string) =>
    secrets.read(name).then((value) => (value === undefined ? missingSecret(name) : []), failWith);
  return orPass((await Promise.all(names.map(problemOf))).flat(), `Set: ${names.join(", ")}.`);
}

const missingSecret = (name: string): Result =>
  looksLikeKey(name)
    ? fail(
        `${maskedName(name)} is written as a secret's name, but looks like a key.`,
        "Revoke that key, since it was stored unencrypted. Store a new one with `holdfast secrets set NAME`, and write NAME in its place.",
      )
    : fail(`The secret ${name} is not set.`, `Run \`holdfast secrets set ${name}\`.`);

const ROTATE = "Run `holdfast secrets rotate`.";
const firstTen = (names: string[]) => names.slice(0, 10).join(", ") + (names.length > 10 ? " and more" : "");

/** Reports the state of a key rotation, and its next step. */
export function checkKeys({ keys, unreadable, outdated }: KeyReport): Result[] {
  const problems: Result[] = [];
  if (unreadable.length > 0) {
    const remedy = `Store each again, or set HOLDFAST_SECOND_SECRET_KEY to its key. ${ROTATE}`;
    problems.push(fail(`No key that is set can decrypt ${firstTen(unreadable)}.`, remedy));
  }
  if (outdated.length > 0) {
    const state = keys > 1 ? "Not yet under both keys" : "Still under a former key too";
    problems.push(warn(`${state}: ${firstTen(outdated)}.`, ROTATE));
  } else if (keys > 1) {
    const remedy = "Set HOLDFAST_SECRET_KEY to the key that you want to keep, and delete HOLDFAST_SECOND_SECRET_KEY.";
    problems.push(warn("Two keys are set, and either one decrypts every secret.", remedy));
  }
  return orPass(problems, "HOLDFAST_SECRET_KEY is set, and decrypts every secret.");
}
