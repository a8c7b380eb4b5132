import { asc, eq, gt } from "drizzle-orm";
import { z } from "zod";
import type { Secret } from "../contract/access.ts";
import { HoldfastError } from "../contract/errors.ts";
import type { Page, PageQuery } from "../contract/fields.ts";
import { secrets } from "../ledger/schema.ts";
import type { Ledger } from "../ledger/write.ts";
import { isoTime, readCursor, toPage } from "../storage/paging.ts";
import { briefCache } from "./cache.ts";

const NONCE_BYTES = 12;
const valuesByName = briefCache<string>();

/** Secrets, encrypted at rest. Each is bound to its name, so that rows cannot be swapped in the database. */
export class Secrets {
  readonly #ledger: Ledger;
  readonly #passphrase: string | undefined;

  constructor({ ledger, key }: { ledger: Ledger; key: string | undefined }) {
    this.#ledger = ledger;
    this.#passphrase = key;
  }

  async read(name: string): Promise<string | undefined> {
    const known = valuesByName.get(name);
    if (known !== undefined) return known;
    const row = await this.#ledger.select().from(secrets).where(eq(secrets.name, name)).get();
    if (!row) return undefined;

    const sealed = Buffer.from(row.sealed, "base64");
    const opened = await crypto.subtle
      .decrypt(cipher(name, sealed.subarray(0, NONCE_BYTES)), await this.#key(), sealed.subarray(NONCE_BYTES))
      .catch(() => {
        const remedy = "Restore that key, or store the secret again.";
        throw new HoldfastError(
          "not_configured",
          `The secret ${name} was stored under another HOLDFAST_SECRET_KEY. ${remedy}`,
        );
      });
    const value = Buffer.from(opened).toString();
    valuesByName.set(name, value);
    return value;
  }

  async put(name: string, value: string, now: number): Promise<Secret> {
    const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const ciphertext = await crypto.subtle.encrypt(cipher(name, nonce), await this.#key(), Buffer.from(value));
    const set = { sealed: Buffer.concat([nonce, new Uint8Array(ciphertext)]).toString("base64"), updated_at: now };
    await this.#ledger
      .insert(secrets)
      .values({ name, ...set })
      .onConflictDoUpdate({ target: secrets.name, set });
    valuesByName.delete(name);
    return { name, updated_at: isoTime(now) };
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

  async #key(): Promise<CryptoKey> {
    if (!this.#passphrase) {
      throw new HoldfastError(
        "not_configured",
        "Secrets need a key. Set one with `wrangler secret put HOLDFAST_SECRET_KEY`.",
      );
    }
    const material = await crypto.subtle.digest("SHA-256", Buffer.from(this.#passphrase));
    return crypto.subtle.importKey("raw", material, "AES-GCM", false, ["encrypt", "decrypt"]);
  }
}

const cipher = (name: string, iv: Uint8Array) => ({ name: "AES-GCM", iv, additionalData: Buffer.from(name) });
