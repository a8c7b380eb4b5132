import canonicalJson from "fast-json-stable-stringify";
import { isJsonObject } from "../contract/json.ts";
import { secretNames } from "./templates.ts";

/**
 * Canonical JSON of each entry of `agent.yaml` that names a secret, whatever its section. It is taken from the file as
 * written, so that a new default in a later version does not read as a change by the owner. A runner counts as a
 * secret, since it is the way into a machine, and so does a tool in code, which has the Worker's bindings.
 */
export function secretEntries(written: unknown): string[] {
  if (!isJsonObject(written)) return [];
  return Object.entries(written)
    .flatMap(([section, value]) => entriesOf(value).map((entry) => ({ section, ...entry })))
    .filter(({ section, entry }) => section === "runners" || section === "code_tools" || namesSecret(entry))
    .map((entry) => canonicalJson(entry))
    .sort();
}

function entriesOf(section: unknown): { name?: string; entry: unknown }[] {
  if (Array.isArray(section)) return section.map((entry) => ({ entry }));
  if (!isJsonObject(section)) return [];
  // A mapping with settings of its own is one entry: a URL must not change apart from the secret beside it.
  if (!Object.values(section).every(isJsonObject)) return [{ entry: section }];
  return Object.entries(section).map(([name, entry]) => ({ name, entry }));
}

/** As `${secrets.NAME}` in any text, or as `secret: NAME`. */
function namesSecret(value: unknown): boolean {
  if (typeof value === "string") return secretNames(value).length > 0;
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(
    ([key, inner]) => (/(^|_)secret$/.test(key) && typeof inner === "string") || namesSecret(inner),
  );
}
