/** A typical ratio for English. Holds never rely on it: see core/budget/bounds.ts. */
export const BYTES_PER_TOKEN = 4;

export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
