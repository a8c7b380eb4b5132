import type { Config } from "./keys/agent-yaml.ts";
import type { Placed, Report } from "./report.ts";

/** What the steps of compiling share. */
export interface Context {
  config: Config;
  report: Report;
}

/** A setting that both `agent.yaml` and the vault can have. `agent.yaml` wins, and a warning says so. */
export function choose<Value>(
  { config, report }: Context,
  key: string,
  own: Value | undefined,
  vault: Placed<Value> | undefined,
): Placed<Value> | undefined {
  if (own === undefined) return vault;
  if (vault) report.warn(vault.at, `agent.yaml sets \`${key}\` too, and wins; remove one of the two`);
  return { value: own, at: config.file.at(...key.split(".")) };
}
