// A secret is stored as one base64 ciphertext per key, separated by spaces. During a rotation there are two keys, so a
// Worker or an object that has only one of them, as happens for minutes after a deploy, can still read it.

const NONCE_BYTES = 12;

/** Bound to the secret's name, so that rows cannot be swapped in the database. */
const cipher = (name: string, iv: Uint8Array) => ({ name: "AES-GCM", iv, additionalData: Buffer.from(name) });

export async function deriveKey(passphrase: string): Promise<CryptoKey> {
  const material = await crypto.subtle.digest("SHA-256", Buffer.from(passphrase));
  return crypto.subtle.importKey("raw", material, "AES-GCM", false, ["encrypt", "decrypt"]);
}

export async function encrypt(name: string, value: string, keys: CryptoKey[]): Promise<string> {
  const copyFor = async (key: CryptoKey) => {
    const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const ciphertext = await crypto.subtle.encrypt(cipher(name, nonce), key, Buffer.from(value));
    return Buffer.concat([nonce, new Uint8Array(ciphertext)]).toString("base64");
  };
  return (await Promise.all(keys.map(copyFor))).join(" ");
}

export interface Decrypted {
  value: string;
  /** Whether there is exactly one ciphertext for each of the keys. */
  isCurrent: boolean;
}

/** Returns undefined if none of the keys can decrypt it. */
export async function decrypt(name: string, sealed: string, keys: CryptoKey[]): Promise<Decrypted | undefined> {
  const copies = sealed.split(" ").map((copy) => Buffer.from(copy, "base64"));
  const decryptWith = (key: CryptoKey) =>
    Promise.any(
      copies.map((copy) =>
        crypto.subtle.decrypt(cipher(name, copy.subarray(0, NONCE_BYTES)), key, copy.subarray(NONCE_BYTES)),
      ),
    ).catch(() => undefined);
  const values = (await Promise.all(keys.map(decryptWith))).filter((value) => value !== undefined);
  const isCurrent = values.length === keys.length && copies.length === keys.length;
  return values[0] && { value: Buffer.from(values[0]).toString(), isCurrent };
}
