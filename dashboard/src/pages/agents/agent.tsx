import { Download, MessageSquare, Pause, Play } from "lucide-react";
import { Suspense } from "react";
import { Link, useParams } from "wouter";
import { useApi } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { Status } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { download } from "../../ui/download.ts";
import { agentPath, consolePath } from "../../ui/links.tsx";
import { Empty, Loaded, Loading } from "../../ui/loaded.tsx";
import { Page, Tabs } from "../../ui/page.tsx";
import { AGENT_TABS } from "./tabs.ts";

export default function AgentPage() {
  const { agent, tab = "" } = useParams<{ agent: string; tab?: string }>();
  const params = { agent };
  const result = useApi("GET /v1/agents/{agent}", { params });
  const current = AGENT_TABS.find(({ path }) => path === tab);
  const paused = result.data?.paused;
  const canRun = useCan("run");

  const actions = result.data && (
    <>
      <ActionButton
        need="read"
        act={async (client) => download(await client.raw("GET /v1/agents/{agent}/export", { params }), `${agent}.zip`)}
      >
        <Download /> Export
      </ActionButton>
      <ActionButton
        need="write"
        act={(client) => client.request(`POST /v1/agents/{agent}/${paused ? "resume" : "pause"}`, { params })}
      >
        {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"}
      </ActionButton>
      {canRun && (
        <Link href={consolePath(agent)} className="button primary">
          <MessageSquare /> Talk
        </Link>
      )}
    </>
  );
  return (
    <Page
      title={agent}
      parent={{ title: "Agents", href: "/agents" }}
      badge={paused && <Status value="paused" />}
      description={result.data?.description}
      actions={actions}
    >
      <Tabs
        tabs={AGENT_TABS.map(({ path, title }) => ({ title, href: agentPath(agent, path) }))}
        current={current?.title}
      />
      <Suspense fallback={<Loading />}>
        <Loaded from={result}>
          {(data) => (current ? <current.Component agent={data} /> : <Empty title="An agent has no such tab" />)}
        </Loaded>
      </Suspense>
    </Page>
  );
}
