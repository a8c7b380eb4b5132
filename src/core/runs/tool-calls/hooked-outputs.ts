import type { AgentSpec } from "../../../config/agent-spec.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { hooksAt } from "../../tools/hooks.ts";
import { hookKey, hookStatusOf } from "../loop/hook-state.ts";
import { toolCallAt } from "../steps/queries.ts";
import type { LoggedStep } from "../steps/steps.ts";

interface Call {
  steps: readonly LoggedStep[];
  ref: string;
}

const toolOf = ({ steps, ref }: Call) => toolCallAt(steps, ref)?.name;

/** A long output is stored as the tool returned it, so reading it must not bypass the `after_tool` hooks. */
export function checkPastHooks(spec: AgentSpec, source: Call, reader: Call): void {
  const standing = hookStatusOf(source.steps, hookKey("after_tool", source.ref));
  if (standing && standing.kind !== "passed") throw new HoldfastError("denied", "That output is withheld.");
  if (standing?.change.output === undefined) return;

  const watchingReader = hooksAt(spec, "after_tool", toolOf(reader));
  if (hooksAt(spec, "after_tool", toolOf(source)).every((hook) => watchingReader.includes(hook))) return;
  throw new HoldfastError("denied", "A hook changed that output, so only what you were shown of it can be read.");
}
