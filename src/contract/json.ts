export const isJsonObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Looks up an own property. Use it for keys from users or models, which may be `constructor`. */
export const ownValue = <Value>(record: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;
