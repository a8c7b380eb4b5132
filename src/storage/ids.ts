import { createHash } from "node:crypto";

const ID_CHARS = 24;

export const sha256 = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");

/** The same seed gives the same id, which is how resumed work finds what it made before. */
export const derivedId = (seed: string): string => sha256(seed).slice(0, ID_CHARS);

export const randomId = (): string => derivedId(crypto.randomUUID());

/** An id that says which agent's object holds the thing, so that reading it needs no look-up. */
export const ownedId = (agent: string, id: string): string => `${agent}.${id}`;

export const ownerOf = (id: string): string => id.split(".", 1)[0] ?? "";
