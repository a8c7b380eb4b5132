import { SecretName } from "../contract/fields.ts";
import { maskSecrets, secretNames } from "./templates.ts";

const SECRET_NAME_KEY = /(^|_)secret$/;
const URL_KEY = /^(url|heartbeat)$|_url$/;
/** Whoever knows one of these URLs can post to its chat. */
const CHAT_URL =
  /^https?:\/\/(hooks\.slack\.com\/\w+\/[\w/]+$|api\.telegram\.org\/bot\d+:\w|(\w+\.)?discord(app)?\.com\/api\/webhooks\/\d+\/\w)/i;
/** The name of a header or a query parameter that authenticates its sender. */
const CREDENTIAL_NAME = /(authorization|auth|cookie|key|token|secret|password|signature)$|^sig$/i;
/** Shorter values, and those with no digit, are more often a placeholder or a setting. */
const isKeyLike = (value: string): boolean =>
  /^Basic +[\w+/]{8,}/i.test(value) || value.split(/[^\w+/.~-]+/).some((part) => part.length >= 16 && /\d/.test(part));

/** A string in a configuration, with its dotted path. */
export interface Located {
  field: string;
  text: string;
}

function stringsIn(value: unknown, path: string[] = []): (Located & { parent?: string; key: string })[] {
  if (typeof value === "string")
    return [{ field: path.join("."), parent: path.at(-2), key: path.at(-1) ?? "", text: value }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => stringsIn(inner, [...path, key]));
}

/** Each secret that a configuration names. Without `names`, any key that ends in `secret` is assumed to name one. */
export const secretsNamedIn = (configuration: unknown, names?: string[]): Located[] =>
  stringsIn(configuration).flatMap(({ field, key, text }) =>
    (names?.includes(text) ?? (SECRET_NAME_KEY.test(key) && SecretName.safeParse(text).success))
      ? [{ field, text }]
      : secretNames(text).map((name) => ({ field, text: name })),
  );

/** Each chat webhook URL that is written inline and not stored in a secret. */
export const chatUrlsIn = (configuration: unknown): Located[] =>
  stringsIn(configuration).filter(({ key, text }) => URL_KEY.test(key) && CHAT_URL.test(text));

/** Each header or URL query that contains an inline key. */
export const keysIn = (configuration: unknown): Located[] =>
  stringsIn(configuration).filter(({ parent, key, text }) => {
    const written = maskSecrets(text, "");
    const query = URL_KEY.test(key) ? [...new URLSearchParams(/\?.*/.exec(written)?.[0])] : [];
    const pairs = parent === "headers" ? [[key, written]] : query;
    return pairs.some(([name = "", value = ""]) => CREDENTIAL_NAME.test(name) && isKeyLike(value));
  });

/** The entries of `after` whose text is not in `before`. What an earlier release accepted must not block other changes. */
export function addedSince<Entry extends Located>(before: Located[], after: Entry[]): Entry[] {
  const known = new Set(before.map(({ text }) => text));
  return after.filter(({ text }) => !known.has(text));
}
