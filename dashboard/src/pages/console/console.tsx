import { Plus } from "lucide-react";
import { useApi } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Button } from "../../ui/button.tsx";
import { optionsOf } from "../../ui/form.tsx";
import { Page } from "../../ui/page.tsx";
import { useChosenAgent } from "../agent-choice.tsx";
import { Conversation } from "./conversation.tsx";

export default function Console() {
  const [{ session }, change] = useUrlState();
  const { agent, select, show } = useChosenAgent();
  const mayRun = useCan("run");
  const actions = (
    <>
      {select}
      {agent && <Sessions agent={agent} />}
      {session && mayRun && (
        <Button onClick={() => change({ session: null })}>
          <Plus /> New session
        </Button>
      )}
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

/** Those of the agent's latest runs. */
function Sessions({ agent }: { agent: string }) {
  const [{ session = "" }, change] = useUrlState();
  const runs = useApi("GET /v1/runs", { query: { agent, limit: 50 } }).data?.items ?? [];
  const names = [...new Set([session, ...runs.map((run) => run.session ?? "")])].filter(Boolean);
  if (names.length === 0) return null;
  return (
    <select aria-label="Session" value={session} onChange={({ target }) => change({ agent, session: target.value })}>
      {!session && <option value="">Earlier sessions</option>}
      {optionsOf(names)}
    </select>
  );
}
