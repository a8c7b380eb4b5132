export const isJsonObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** For a key that a user or a model chose, which may be `constructor`. */
export const ownValue = <Value>(record: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;
