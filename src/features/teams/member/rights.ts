import type { AgentSpec } from "../../../config/agent-spec.ts";
import { stricterMode } from "../../../config/keys/core-keys.ts";
import { excessPermissions } from "../../../config/permissions.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { type AgentHost, agentMethods } from "../../../core/index.ts";

/** The configuration that says what an agent may do in that session, as a member of a team. */
export function rightsOf({ files: { spec }, sessions }: AgentHost, session: string | null): AgentSpec {
  const permission_mode = stricterMode(spec.permission_mode, sessions.settingsOf(session).permission_mode);
  return { ...spec, permission_mode, builtin_tools: [...spec.builtin_tools, "send_channel"], persona: "", scripts: {} };
}

export const rightsMethods = agentMethods("team-rights", { rightsOf });

export function checkRights({ format }: AgentHost, template: [string, AgentSpec], maker: [string, AgentSpec]): void {
  const excess = excessPermissions(format, template[1], maker[1]);
  if (excess.length === 0) return;
  throw new HoldfastError(
    "denied",
    `A worker has no more rights than its maker, and ${template[0]} has more than ${maker[0]}: ${excess.join("; ")}.`,
  );
}
