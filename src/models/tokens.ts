/** About what tokenizers make of English. A hold never rests on it: see budget/bounds.ts. */
export const BYTES_PER_TOKEN = 4;

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
