import { useAll } from "../../api/hooks.ts";
import { Loaded } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { Findings } from "./findings.tsx";

export default function Doctor() {
  // The page is read again and again, which is too often to call on every MCP server of the fleet.
  const findings = useAll("GET /v1/doctor", { query: { skip: "mcp" } });
  return (
    <Page title="Doctor" about="The deployment and every agent. An agent's own Doctor tab also tries its MCP servers.">
      <Loaded from={findings}>{(items) => <Findings items={items} named />}</Loaded>
    </Page>
  );
}
