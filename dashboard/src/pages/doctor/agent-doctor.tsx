import { useApi } from "../../api/hooks.ts";
import { Loaded } from "../../ui/loaded.tsx";
import type { TabProps } from "../agents/tab-props.ts";
import { Findings } from "./findings.tsx";

export default function AgentDoctor({ agent: { name } }: TabProps) {
  const report = useApi("GET /v1/agents/{agent}/doctor", { params: { agent: name } });
  return <Loaded from={report}>{({ items }) => <Findings items={items} />}</Loaded>;
}
