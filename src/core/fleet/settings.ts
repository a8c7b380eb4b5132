import { isDeepStrictEqual } from "node:util";
import { apply as mergePatch } from "tiny-merge-patch";
import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Retention, Settings } from "../../contract/settings.ts";
import { parseOrThrow } from "../../contract/validation.ts";

const anyValueFor = (shape: object) =>
  Object.fromEntries(Object.keys(shape).map((key) => [key, z.unknown().optional()]));

const KnownKeys = z.strictObject({
  ...anyValueFor(Settings.shape),
  budget: z.strictObject(anyValueFor(Settings.shape.budget.unwrap().shape)).nullish(),
  retention: z.strictObject(anyValueFor(Retention.shape)).nullish(),
});

/** The settings after a JSON merge patch. */
export function patchSettings(settings: Settings, patch: Record<string, unknown>): Settings {
  // A merge drops an unknown key whose value is null, and a misspelt `daily_usd: null` must not pass for done.
  parseOrThrow(KnownKeys, patch);
  const patched = parseOrThrow(Settings, mergePatch(settings, patch));
  if (JSON.stringify(patched).length > LIMITS.bodyBytes) {
    throw new HoldfastError(
      "too_large",
      "The settings would pass 256 KiB. Remove prices or providers that are not used.",
    );
  }
  return patched;
}

/** Other changes reach an agent with its next hold. A paused agent asks for none, and a tool runs or a run ends without one. */
export const mustTellAgents = (before: Settings, after: Settings): boolean =>
  (["paused", "ask", "deny", "tracing"] as const).some((key) => !isDeepStrictEqual(before[key], after[key]));
