import type { AgentSpec } from "../spec/agent-spec.ts";
import { secretNames } from "../spec/templates.ts";

export type SecretValues = ReadonlyMap<string, string>;

/** The values of all the secrets that an agent's configuration names. One that is not set is left out. */
export async function readSecrets(
  spec: AgentSpec,
  read: (name: string) => Promise<string | undefined>,
): Promise<SecretValues> {
  const names = secretNames(spec.secret_entries.join("\n"));
  const found = await Promise.all(names.map(async (name) => ({ name, value: await read(name) })));
  return new Map(found.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])));
}

/** Hides each secret, also in the spellings that a server gives when it echoes a URL, a header or JSON. */
export function hideSecrets(text: string, secrets: SecretValues): string {
  const longestFirst = [...secrets]
    .flatMap(([name, value]) => spellingsOf(value).map((spelling) => ({ name, spelling })))
    .sort((a, b) => b.spelling.length - a.spelling.length);
  return longestFirst.reduce((hidden, { name, spelling }) => hidden.replaceAll(spelling, `[secret ${name}]`), text);
}

function spellingsOf(secret: string): string[] {
  const value = secret.trim().toWellFormed();
  const escaped = JSON.stringify(value).slice(1, -1);
  const spellings = [
    value,
    escaped,
    escaped.replaceAll("/", "\\/"),
    encodeURI(value),
    encodeURIComponent(value),
    new URLSearchParams({ "": value }).toString().slice(1),
    Buffer.from(value).toString("base64").replace(/=+$/, ""),
  ];
  return value === "" ? [] : [...new Set(spellings)];
}
