import type { Command } from "./schema.ts";

/** The variables that programs need for paths and locale. None of them is a credential. */
const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ", "TMPDIR"];

export function buildEnv({ env, pass_env }: Pick<Command, "env" | "pass_env">): Record<string, string> {
  const passed = [...INHERITED, ...pass_env].flatMap((name) => {
    const value = process.env[name];
    return value === undefined ? [] : [[name, value] as const];
  });
  return { ...Object.fromEntries(passed), ...env };
}
