import type { AgentDetail } from "../../../../src/contract/agents.ts";

export interface TabProps {
  agent: AgentDetail;
}
