import { useAll } from "../../api/hooks.ts";
import { Loaded } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { Findings } from "./findings.tsx";

export default function Doctor() {
  // This page polls, so it skips the MCP checks, which would call every server in the fleet.
  const findings = useAll("GET /v1/doctor", { query: { skip: "mcp" } });
  return (
    <Page
      title="Doctor"
      description="The deployment and every agent. An agent's own Doctor tab also tries its MCP servers."
    >
      <Loaded from={findings}>{(items) => <Findings items={items} showAgent />}</Loaded>
    </Page>
  );
}
