import { addedSince, secretsNamedIn } from "../../config/credentials.ts";
import { looksLikeKey, maskedName } from "../../config/secret-names.ts";
import { secretNames } from "../../config/templates.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Settings } from "../../contract/settings.ts";
import type { Secrets } from "./secrets.ts";

const HIDDEN = "…";
/** Such as GROQ_API_KEY. Only a name of this form may be used before its secret is stored. */
const PLAIN_NAME = /^[A-Z0-9]{0,15}(_[A-Z0-9]{0,15})*$/;
const ONLY_A_SECRET = /^(\w+ )?\$\{secrets\.\w+\}$/;

/** Refuses a patch that may hold a key where a secret's name belongs. The error never repeats it. */
export async function checkSecretNames(patch: unknown, settings: Settings, secrets: Pick<Secrets, "has">) {
  for (const { field, text } of addedSince(secretsNamedIn(settings), secretsNamedIn(patch))) {
    if (PLAIN_NAME.test(text) || (await secrets.has(text))) continue;
    const message =
      "no secret has this name, so it may be a key. Store the key with `holdfast secrets set NAME`, and write that NAME here";
    throw new HoldfastError("invalid_request", `${field}: ${message}.`, [{ field, message }]);
  }
}

/** The settings as a non-admin token sees them, with anything that may be a credential masked. */
export function withoutCredentials(settings: Settings): Settings {
  const { alerts, tracing, providers } = settings;
  return {
    ...settings,
    alerts: alerts.map(masked),
    tracing: tracing && masked(tracing),
    providers: mapValues(providers, masked),
  };
}

interface Destination {
  url?: string;
  base_url?: string;
  endpoint?: string;
  secret?: string;
  api_key_secret?: string;
  headers?: Record<string, string>;
}

function masked<Entry extends Destination>(entry: Entry): Entry {
  const { url, base_url, endpoint, secret, api_key_secret, headers } = entry;
  return {
    ...entry,
    ...(url && { url: originOf(url) }),
    ...(base_url && { base_url: originOf(base_url) }),
    ...(endpoint && { endpoint: originOf(endpoint) }),
    ...(secret && { secret: maskedName(secret) }),
    ...(api_key_secret && { api_key_secret: maskedName(api_key_secret) }),
    ...(headers && { headers: mapValues(headers, (value) => (namesOneSecret(value) ? value : HIDDEN)) }),
  };
}

const namesOneSecret = (text: string) => ONLY_A_SECRET.test(text) && !secretNames(text).some(looksLikeKey);

/** A URL's user, path and query can each contain a credential. */
function originOf(url: string): string {
  if (namesOneSecret(url)) return url;
  const origin = URL.parse(url)?.origin;
  if (!origin || origin.includes("$")) return HIDDEN;
  return url === origin || url === `${origin}/` ? url : `${origin}/${HIDDEN}`;
}

const mapValues = <Value>(record: Record<string, Value>, change: (value: Value) => Value) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
