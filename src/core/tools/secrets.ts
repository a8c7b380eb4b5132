import type { AgentSpec } from "../../config/agent-spec.ts";
import { secretNames } from "../../config/templates.ts";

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

const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
/** A part of a secret that is shorter could well be ordinary text. */
const MIN_PART_CHARS = 12;
/** V8 refuses a pattern with many thousands of groups. */
const MAX_ESCAPED_CHARS = 500;

/** Hides each secret, also in the spellings that a server gives when it echoes a URL, a header, JSON or HTML. */
export function hideSecrets(text: string, secrets: SecretValues): string {
  const longestFirst = [...secrets]
    .flatMap(([name, value]) => formsOf(value.trim().toWellFormed()).map((form) => ({ name, form })))
    .sort((a, b) => b.form.length - a.form.length);
  return longestFirst.reduce(
    (hidden, { name, form }) =>
      patternsOf(form).reduce<string>((rest, pattern) => rest.replaceAll(pattern, `[secret ${name}]`), hidden),
    text,
  );
}

/** The secret, its base64, and what makes it secret if it is a whole URL or a whole `Bearer TOKEN`. */
function formsOf(value: string): string[] {
  if (value === "") return [];
  const part = /^(?:https?:\/\/[^/]+\/|\w+ )(\S+)$/.exec(value)?.[1] ?? "";
  const bytes = Buffer.from(value);
  return [
    // A header is sent in UTF-8, and most servers read it as Latin-1.
    ...new Set([value, bytes.toString("latin1")]),
    bytes.toString("base64").replace(/=+$/, ""),
    ...(part.length >= MIN_PART_CHARS ? [part] : []),
  ];
}

/** Encoders differ in which characters they escape, so each may come in any of its spellings. */
function patternsOf(form: string): (RegExp | string)[] {
  const special = /[^a-zA-Z0-9]/gu;
  if ((form.match(special)?.length ?? 0) > MAX_ESCAPED_CHARS)
    return [form, JSON.stringify(form).slice(1, -1), encodeURIComponent(form)];
  return [
    new RegExp(
      form.replace(special, (char) => `(?:${spellingsOf(char).join("|")})`),
      "g",
    ),
  ];
}

function spellingsOf(char: string): string[] {
  const hex = (number: number, width: number) =>
    number
      .toString(16)
      .padStart(width, "0")
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const point = char.codePointAt(0) ?? 0;
  const entity = ENTITIES[char] && `&${ENTITIES[char]};`;
  const literals = new Set([entity ?? char, JSON.stringify(char).slice(1, -1), { "/": "\\/", " ": "+" }[char] ?? char]);
  literals.delete(char);
  return [
    char
      .split("")
      .map((unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`)
      .join(""),
    Array.from(new TextEncoder().encode(char), (byte) => `%${hex(byte, 2)}`).join(""),
    `&#0*${point};`,
    `&#x0*${hex(point, 1)};`,
    ...[...literals, char].map((literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")),
  ];
}
