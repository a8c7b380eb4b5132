import { MessageSquare } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { queryString, useUrlState } from "../../api/url-state.ts";
import { count, dayOf, dollars } from "../../ui/format.ts";
import { Empty, ErrorCallout, Loading } from "../../ui/loaded.tsx";
import { Composer } from "./composer.tsx";
import { Turn } from "./turn.tsx";

/** Each turn needs its own event stream, so earlier turns are only on the Runs page. */
const TURNS_SHOWN = 20;
const BOTTOM_THRESHOLD_PX = 160;

const newSessionName = () => `console-${dayOf(Date.now(), "UTC")}-${Math.random().toString(36).slice(2, 7)}`;

export function useSessionDetail(agent: string | undefined, session: string | undefined) {
  const params = { agent: agent ?? "", session: session ?? "" };
  const route = "GET /v1/agents/{agent}/sessions/{session}";
  return useApiIf(Boolean(agent && session), route, { params, query: { limit: TURNS_SHOWN } });
}

export function Conversation({ agent, session }: { agent: string; session: string | undefined }) {
  const [, change] = useUrlState();
  // A run is shown as soon as it is accepted, before the session is read again.
  const [freshRuns, setFreshRuns] = useState<Record<string, Run>>({});
  const [updateRun] = useState(() => (run: Run) => setFreshRuns((all) => ({ ...all, [run.id]: run })));
  const detail = useSessionDetail(agent, session);
  // Generated in advance, so that resending the first message makes an identical request.
  const [unusedSession, setUnusedSession] = useState(newSessionName);
  const canRun = useCan("run");

  const allRuns = [...(detail.data?.runs ?? []), ...Object.values(freshRuns)];
  const runs = [...new Map(allRuns.filter((run) => run.session === session).map((run) => [run.id, run])).values()];
  runs.sort((a, b) => a.created_at.localeCompare(b.created_at));
  const active = runs.find(({ ended_at }) => ended_at === null);

  const container = useStickToBottom();

  return (
    <div className="conversation" ref={container}>
      {detail.error && <ErrorCallout error={detail.error} retry={detail.refetch} />}
      {detail.data?.next_cursor && <Link href={`/runs${queryString({ agent, session })}`}>Earlier turns</Link>}
      {runs.map(({ id, input, ended_at }) => (
        <Turn key={id} id={id} input={input} isQueued={ended_at === null && id !== active?.id} onRead={updateRun} />
      ))}
      {runs.length === 0 && detail.isLoading && <Loading />}
      {runs.length === 0 && !detail.isLoading && (
        <Empty icon={MessageSquare} title={canRun ? `Talk to ${agent}` : "Choose a session to read"}>
          Each message is a run under the agent's caps and gates. It remembers what was said in the same session.
        </Empty>
      )}
      {canRun && (
        <Composer
          agent={agent}
          activeId={active?.id}
          hint={
            detail.data
              ? `${dollars(detail.data.cost_usd)} · ${count(detail.data.usage.input_tokens + detail.data.usage.output_tokens)} tokens`
              : "Shift-Enter starts a new line"
          }
          start={async (client, message) => {
            const body = { ...message, session: session ?? unusedSession, wait_s: 0 };
            updateRun(await client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body }));
            setUnusedSession(newSessionName());
            change({ agent, session: body.session }, { replace: true });
          }}
        />
      )}
    </div>
  );
}

/** Keeps the end in view as the content grows, unless the reader has scrolled up. */
function useStickToBottom() {
  const container = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const page = document.documentElement;
    let height = 0;
    const observer = new ResizeObserver(() => {
      if (scrollY + innerHeight >= height - BOTTOM_THRESHOLD_PX) scrollTo(0, page.scrollHeight);
      height = page.scrollHeight;
    });
    if (container.current) observer.observe(container.current);
    return () => observer.disconnect();
  }, []);
  return container;
}
