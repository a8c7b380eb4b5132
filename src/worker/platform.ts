import { drizzle } from "drizzle-orm/d1";
import { ownValue } from "../contract/json.ts";
import { CORE_LEDGER_TABLES, type Platform, type Remote, Secrets, writeEntries } from "../core/index.ts";
import { lazily } from "../storage/database.ts";
import { latestFormat } from "../storage/format.ts";
import { type Env, OBJECTS } from "./bindings.ts";
import { FEATURES } from "./features.ts";

const REQUIRED_BINDINGS = ["LEDGER", "BLOBS", "JOBS", ...Object.values(OBJECTS).map(({ binding }) => binding)] as const;

/** The parts that do not depend on `env`. */
const SHARED = {
  // One function for all objects, so that they share the SDKs' clients.
  fetch: ((input, init) => fetch(input, init)) satisfies typeof fetch,
  ledgerTables: [...CORE_LEDGER_TABLES, ...FEATURES.flatMap(({ ledger }) => ledger?.tables ?? [])],
  objectStores: FEATURES.flatMap(({ stores }) => stores ?? []),
  objectFormats: Object.fromEntries(
    Object.entries(OBJECTS).flatMap(([className, { migrations }]) =>
      migrations ? [[className.toLowerCase(), latestFormat(migrations)]] : [],
    ),
  ),
};

export function platformOf(env: Env): Platform {
  const ledger = lazily(() => drizzle(env.LEDGER));
  const secrets = lazily(
    () => new Secrets({ ledger: ledger(), keys: [env.HOLDFAST_SECRET_KEY, env.HOLDFAST_SECOND_SECRET_KEY] }),
  );
  const platform: Platform = {
    ...SHARED,
    object<Methods>(className: string, name: string) {
      const binding = ownValue(OBJECTS, className)?.binding;
      if (!binding) throw new Error(`wrangler.toml has no Durable Object class ${className}.`);
      return env[binding].getByName(name) as Remote<Methods>;
    },
    get ledger() {
      return ledger();
    },
    get secrets() {
      return secrets();
    },
    writeLedger(entries) {
      const queries = FEATURES.flatMap((feature) => feature.ledger?.queries(ledger(), entries) ?? []);
      return writeEntries(ledger(), entries, queries);
    },
    bucket: env.BLOBS,
    queue: env.JOBS,
    providers: {
      anthropic: { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL },
      openai: { apiKey: env.OPENAI_API_KEY, baseUrl: env.OPENAI_BASE_URL },
    },
    adminToken: env.HOLDFAST_ADMIN_TOKEN,
    hasSecretKey: Boolean(env.HOLDFAST_SECRET_KEY),
    assets: env.ASSETS,
    mailer: env.EMAIL,
    dnsUrl: env.HOLDFAST_DNS_URL,
    missingBindings: () => REQUIRED_BINDINGS.filter((name) => env[name] === undefined),
    alertSender(outbox) {
      const handlers = FEATURES.flatMap(({ onAlert }) => onAlert?.(outbox, platform) ?? []);
      return (alert) => {
        for (const handle of handlers) handle(alert);
      };
    },
  };
  return platform;
}
