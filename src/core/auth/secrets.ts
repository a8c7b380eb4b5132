import { and, asc, eq, gt, ne } from "drizzle-orm";
import * as z from "zod";
import { looksLikeKey } from "../../config/secret-names.ts";
import type { Rotation, Secret } from "../../contract/access.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { secrets } from "../ledger/schema.ts";
import type { Ledger } from "../ledger/write.ts";
import { shortLivedCache } from "./cache.ts";
import { decrypt, deriveKey, encrypt } from "./encryption.ts";

/** Rotating a secret may cost one query, and a request is limited to 1,000. */
const SECRETS_PER_PAGE = 200;

const valuesByName = shortLivedCache<string>();

export interface KeyReport {
  keys: number;
  unreadable: string[];
  /** Readable, but not under exactly the keys that are set. */
  outdated: string[];
}

/** Secrets, encrypted at rest. */
export class Secrets {
  readonly #ledger: Ledger;
  readonly #passphrases: string[];

  constructor({ ledger, keys }: { ledger: Ledger; keys: (string | undefined)[] }) {
    this.#ledger = ledger;
    this.#passphrases = [...new Set(keys.flatMap((key) => key || []))];
  }

  async read(name: string): Promise<string | undefined> {
    const cached = valuesByName.get(name);
    if (cached !== undefined) return cached;
    const row = await this.#ledger.select().from(secrets).where(eq(secrets.name, name)).get();
    if (!row) return undefined;

    const decrypted = await decrypt(name, row.sealed, await this.#keys());
    if (!decrypted) {
      const remedy = "Set HOLDFAST_SECOND_SECRET_KEY to that key, or store the secret again.";
      throw new HoldfastError(
        "not_configured",
        `The secret ${name} was stored under another HOLDFAST_SECRET_KEY. ${remedy}`,
      );
    }
    valuesByName.set(name, decrypted.value);
    return decrypted.value;
  }

  async has(name: string): Promise<boolean> {
    return (await this.#ledger.$count(secrets, eq(secrets.name, name))) > 0;
  }

  /** Replaces a secret of that name, unless `onlyIfNew` is set. */
  async put(name: string, value: string, { now, onlyIfNew }: { now: number; onlyIfNew: boolean }): Promise<Secret> {
    if (looksLikeKey(name) && !(await this.has(name)))
      throw new HoldfastError(
        "invalid_request",
        "This name looks like a key, and names are not encrypted. Use one such as DESK_TOKEN, with the key as its value.",
      );
    if ((await this.#ledger.$count(secrets, ne(secrets.name, name))) >= LIMITS.secrets)
      throw new HoldfastError(
        "too_large",
        `There are ${LIMITS.secrets} secrets, which is the limit. Delete one first.`,
      );
    const set = { sealed: await encrypt(name, value, await this.#keys()), updated_at: now };
    const insert = this.#ledger.insert(secrets).values({ name, ...set });
    const write = onlyIfNew ? insert.onConflictDoNothing() : insert.onConflictDoUpdate({ target: secrets.name, set });
    if ((await write.returning({ name: secrets.name })).length === 0)
      throw new HoldfastError("conflict", `The secret ${name} already exists. Edit it, or choose another name.`);
    valuesByName.delete(name);
    return { name, updated_at: isoTime(now) };
  }

  /** Re-encrypts one page of secrets. Each is replaced in one write, and only if it has not changed since it was read. */
  async rotate(cursor: string | undefined): Promise<Rotation> {
    const keys = await this.#keys();
    const rows = await this.#rowsAfter(readCursor(cursor, z.string()) ?? "", SECRETS_PER_PAGE + 1);
    const { items, next_cursor } = toPage(rows, SECRETS_PER_PAGE, { position: ({ name }) => name, item: (row) => row });
    const rotation: Rotation = { keys: keys.length, encrypted: 0, unreadable: [], next_cursor };
    for (const { name, sealed } of items) {
      const decrypted = await decrypt(name, sealed, keys);
      if (!decrypted) rotation.unreadable.push(name);
      if (!decrypted || decrypted.isCurrent) continue;
      await this.#ledger
        .update(secrets)
        .set({ sealed: await encrypt(name, decrypted.value, keys) })
        .where(and(eq(secrets.name, name), eq(secrets.sealed, sealed)));
      rotation.encrypted++;
    }
    return rotation;
  }

  async checkKeys(): Promise<KeyReport> {
    const keys = await Promise.all(this.#passphrases.map(deriveKey));
    const survey: KeyReport = { keys: keys.length, unreadable: [], outdated: [] };
    for (let after: string | undefined = ""; after !== undefined; ) {
      const rows = await this.#rowsAfter(after, SECRETS_PER_PAGE);
      for (const { name, sealed } of rows) {
        const decrypted = await decrypt(name, sealed, keys);
        if (!decrypted?.isCurrent) survey[decrypted ? "outdated" : "unreadable"].push(name);
      }
      after = rows[SECRETS_PER_PAGE - 1]?.name;
    }
    return survey;
  }

  async delete(name: string): Promise<void> {
    const deleted = await this.#ledger.delete(secrets).where(eq(secrets.name, name)).returning({ name: secrets.name });
    valuesByName.delete(name);
    if (deleted.length === 0)
      throw new HoldfastError("not_found", `There is no secret ${name}. GET /v1/secrets lists them.`);
  }

  async list({ limit, cursor }: PageQuery): Promise<Page<Secret>> {
    const rows = await this.#ledger
      .select({ name: secrets.name, updatedAt: secrets.updated_at })
      .from(secrets)
      .where(gt(secrets.name, readCursor(cursor, z.string()) ?? ""))
      .orderBy(asc(secrets.name))
      .limit(limit + 1);
    return toPage(rows, limit, {
      position: ({ name }) => name,
      item: ({ name, updatedAt }) => ({ name, updated_at: isoTime(updatedAt) }),
    });
  }

  #rowsAfter(name: string, limit: number): Promise<(typeof secrets.$inferSelect)[]> {
    return this.#ledger.select().from(secrets).where(gt(secrets.name, name)).orderBy(asc(secrets.name)).limit(limit);
  }

  async #keys(): Promise<CryptoKey[]> {
    if (this.#passphrases.length > 0) return Promise.all(this.#passphrases.map(deriveKey));
    throw new HoldfastError(
      "not_configured",
      "Secrets need a key. Set one with `wrangler secret put HOLDFAST_SECRET_KEY`.",
    );
  }
}
