import { HoldfastError } from "../contract/errors.ts";

/** `PROVIDER/NAME` for a model as its owner wrote it, or null if the provider cannot be told. */
export function qualifyModel(name: string): string | null {
  if (name.includes("/")) return /^[^/\s]+\/\S+$/.test(name) ? name : null;
  if (/^claude-\S+$/.test(name)) return `anthropic/${name}`;
  if (/^gpt-\S+$/.test(name)) return `openai/${name}`;
  return null;
}

/** The same for a model that a request names. */
export function requireProvider(name: string): string {
  const model = qualifyModel(name);
  if (model) return model;
  throw new HoldfastError("invalid_request", `model: ${name} names no provider. Write it as PROVIDER/${name}.`);
}

/** Splits at the first slash, since a router's own names have slashes too. */
export function splitModel(qualified: string): { provider: string; name: string } {
  const slash = qualified.indexOf("/");
  return { provider: qualified.slice(0, Math.max(slash, 0)), name: qualified.slice(slash + 1) };
}
