import { SecretName } from "../contract/fields.ts";
import { secretNames } from "./templates.ts";

const NAMING_KEY = /(^|_)secret$/;
const URL_KEY = /^(url|heartbeat)$|_url$/;
/** Whoever knows one of these URLs can post to its chat. */
const CHAT_URL =
  /^https?:\/\/(hooks\.slack\.com\/\w+\/[\w/]+$|api\.telegram\.org\/bot\d+:\w|(\w+\.)?discord(app)?\.com\/api\/webhooks\/\d+\/\w)/i;

/** A text in a configuration, with its dotted path. */
export interface Located {
  field: string;
  text: string;
}

function textsIn(value: unknown, path: string[] = []): (Located & { key: string })[] {
  if (typeof value === "string") return [{ field: path.join("."), key: path.at(-1) ?? "", text: value }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => textsIn(inner, [...path, key]));
}

/** Each secret that a configuration names, as `secret: NAME` or as `${secrets.NAME}`. */
export const secretsNamedIn = (configuration: unknown): Located[] =>
  textsIn(configuration).flatMap(({ field, key, text }) =>
    NAMING_KEY.test(key) && SecretName.safeParse(text).success
      ? [{ field, text }]
      : secretNames(text).map((name) => ({ field, text: name })),
  );

/** Each chat webhook whose URL is written out, and not kept in a secret. */
export const chatUrlsIn = (configuration: unknown): Located[] =>
  textsIn(configuration).filter(({ key, text }) => URL_KEY.test(key) && CHAT_URL.test(text));

/** The entries of `after` whose text is not in `before`. What an earlier release accepted must not block other changes. */
export function addedSince<Entry extends Located>(before: Located[], after: Entry[]): Entry[] {
  const known = new Set(before.map(({ text }) => text));
  return after.filter(({ text }) => !known.has(text));
}
