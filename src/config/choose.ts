import type { CompileContext } from "./format.ts";
import type { Placed } from "./report.ts";

/** A setting that both `agent.yaml` and the vault can have. `agent.yaml` wins, and a warning says so. */
export function choose<Value>(
  { file, report }: CompileContext,
  key: string,
  own: Value | undefined,
  vault: Placed<Value> | undefined,
): Placed<Value> | undefined {
  if (own === undefined) return vault;
  if (vault) report.warn(vault.at, `agent.yaml sets \`${key}\` too, and wins; remove one of the two`);
  return { value: own, at: file.at(...key.split(".")) };
}
