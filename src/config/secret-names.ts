import { HoldfastError } from "../contract/errors.ts";

/** Whether a secret's name has a long random part, as API keys do. A name in upper case never counts. */
export const looksLikeKey = (name: string): boolean =>
  name.split("_").some((part) => /[a-z]/.test(part) && part.length >= (/\d.*\d/.test(part) ? 16 : 30));

/** A secret's name for a message. Stored configuration may have a key in its place, which must not be repeated. */
export const maskedName = (name: string): string => (looksLikeKey(name) ? `${name.slice(0, 4)}…` : name);

export function secretNotSet(name: string): HoldfastError {
  const shown = maskedName(name);
  const message = `The secret ${shown} is not set. Set it with \`holdfast secrets set ${shown}\`, or PUT /v1/secrets/${shown}.`;
  return new HoldfastError("not_configured", message);
}
