import { HoldfastError } from "../contract/errors.ts";

/** Expands a configured model name to `PROVIDER/NAME`. Returns null if the provider cannot be inferred. */
export function qualifyModel(name: string): string | null {
  if (name.includes("/")) return /^[^/\s]+\/\S+$/.test(name) ? name : null;
  if (/^claude-\S+$/.test(name)) return `anthropic/${name}`;
  if (/^gpt-\S+$/.test(name)) return `openai/${name}`;
  return null;
}

/** Like `qualifyModel`, but throws `invalid_request` instead of returning null. */
export function requireProvider(name: string): string {
  const model = qualifyModel(name);
  if (model) return model;
  throw new HoldfastError("invalid_request", `model: ${name} names no provider. Write it as PROVIDER/${name}.`);
}

/** Splits at the first slash, because a router's model names contain slashes too. */
export function splitModel(qualified: string): { provider: string; name: string } {
  const slash = qualified.indexOf("/");
  return { provider: qualified.slice(0, Math.max(slash, 0)), name: qualified.slice(slash + 1) };
}
