import { Plus, Target } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Button } from "../../ui/button.tsx";
import { renderOptions } from "../../ui/form.tsx";
import { Page } from "../../ui/page.tsx";
import { useSelectedAgent } from "../selected-agent.tsx";
import { Conversation, useSessionDetail } from "./conversation.tsx";
import { SessionActions } from "./session-actions.tsx";

export default function Console() {
  const [{ session }, change] = useUrlState();
  const { agent, select, show } = useSelectedAgent();
  const canRun = useCan("run");
  const detail = useSessionDetail(agent, session).data;
  const actions = (
    <>
      {select}
      {agent && <Sessions agent={agent} />}
      {detail && <SessionActions session={detail} onLeave={(next) => change({ agent, session: next })} />}
      {session && canRun && (
        <Button onClick={() => change({ session: null })}>
          <Plus /> New session
        </Button>
      )}
      <Link href="/console/goals" className="button plain">
        <Target /> Goals
      </Link>
    </>
  );
  return (
    <Page title="Console" actions={actions}>
      {show((agent) => (
        <Conversation key={agent} agent={agent} session={session} />
      ))}
    </Page>
  );
}

/** The most recently used sessions. The agent's page lists them all. */
function Sessions({ agent }: { agent: string }) {
  const [{ session = "" }, change] = useUrlState();
  const latest =
    useApi("GET /v1/agents/{agent}/sessions", { params: { agent }, query: { limit: 50 } }).data?.items ?? [];
  const names = [...new Set([session, ...latest.map(({ name }) => name)])].filter(Boolean);
  if (names.length === 0) return null;
  return (
    <select aria-label="Session" value={session} onChange={({ target }) => change({ agent, session: target.value })}>
      {!session && <option value="">Earlier sessions</option>}
      {renderOptions(names)}
    </select>
  );
}
