import type { Table } from "drizzle-orm";
import type { NewAlert } from "../contract/alerts.ts";
import type { ObjectStore } from "../storage/backup/object-store.ts";
import type { Migrations } from "../storage/format.ts";
import type { Outbox } from "../storage/outbox.ts";
import type { Secrets } from "./auth/secrets.ts";
import type { LedgerEntry } from "./ledger/entries.ts";
import type { Ledger } from "./ledger/write.ts";

/** A Durable Object's methods, as a caller sees them. Cloudflare's own type turns any result that has an `unknown` into `never`. */
export type Remote<Methods> = {
  [Name in keyof Methods]: Methods[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : Remote<Methods[Name]>;
};

/** Keys and addresses of the two providers that need no entry in the settings. */
export type BuiltinProviders = Record<"anthropic" | "openai", { apiKey?: string; baseUrl?: string }>;

/** The Durable Objects of one feature, as a backup finds them. */
export interface ObjectStores {
  /** The names that they have in a backup. */
  list(platform: Platform): Promise<string[]>;
  /** Undefined if the name is not one of these. */
  open(platform: Platform, store: string): Remote<ObjectStore> | undefined;
  /** Describes what a restore would overwrite. */
  findUserData?(platform: Platform): Promise<string[]>;
}

/** The Worker's bindings and variables. It is all that the core and the features see of `env`. */
export interface Platform {
  /** A new stub for the Durable Object of this class and name. A stub that fails stays broken, so do not keep it. */
  object<Methods>(className: string, name: string): Remote<Methods>;
  readonly ledger: Ledger;
  /** Writes a batch of entries in one transaction, to the tables of the core and of the features. */
  writeLedger(entries: LedgerEntry[]): Promise<void>;
  ledgerTables: Table[];
  bucket: R2Bucket;
  queue: Queue;
  readonly secrets: Secrets;
  fetch: typeof fetch;
  providers: BuiltinProviders;
  adminToken: string | undefined;
  hasSecretKey: boolean;
  assets: Fetcher | undefined;
  mailer: SendEmail | undefined;
  /** A DNS-over-HTTPS resolver, if the owner has chosen one. */
  dnsUrl: string | undefined;
  /** The required bindings that wrangler.toml lacks. */
  missingBindings(): string[];
  /** The storage format that this release has for each kind of Durable Object. */
  objectFormats: Record<string, number>;
  objectStores: ObjectStores[];
  /** Returns the function with which an object raises an alert through its outbox. */
  alertSender(outbox: Outbox): (alert: NewAlert) => void;
}

export interface ObjectOptions {
  ctx: DurableObjectState;
  platform: Platform;
  migrations: Migrations;
}

/** The base of each Durable Object. The Worker wraps it in Cloudflare's own class, which forwards every public member. */
export class PlatformObject implements ObjectOptions {
  readonly ctx: DurableObjectState;
  readonly platform: Platform;
  readonly migrations: Migrations;

  constructor({ ctx, platform, migrations }: ObjectOptions) {
    this.ctx = ctx;
    this.platform = platform;
    this.migrations = migrations;
  }
}
