import { MessageSquare } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { queryString, useUrlState } from "../../api/url-state.ts";
import { count, dayOf, dollars } from "../../ui/format.ts";
import { Empty, ErrorNote, Loading } from "../../ui/loaded.tsx";
import { Composer } from "./composer.tsx";
import { Turn } from "./turn.tsx";

/** Each is a stream to read, so earlier ones are left to the page of runs. */
const TURNS_SHOWN = 20;
const NEAR_THE_END_PX = 160;

const newSessionName = () => `console-${dayOf(Date.now(), "UTC")}-${Math.random().toString(36).slice(2, 7)}`;

export function useSessionDetail(agent: string | undefined, session: string | undefined) {
  const params = { agent: agent ?? "", session: session ?? "" };
  const route = "GET /v1/agents/{agent}/sessions/{session}";
  return useApiIf(Boolean(agent && session), route, { params, query: { limit: TURNS_SHOWN } });
}

export function Conversation({ agent, session }: { agent: string; session: string | undefined }) {
  const [, change] = useUrlState();
  // A run is shown as soon as it is accepted, before the session is read again.
  const [known, setKnown] = useState<Record<string, Run>>({});
  const [learn] = useState(() => (run: Run) => setKnown((all) => ({ ...all, [run.id]: run })));
  const earlier = useSessionDetail(agent, session);
  // Chosen ahead, so that a first message which is sent again is the same request.
  const [unusedSession, setUnusedSession] = useState(newSessionName);
  const mayRun = useCan("run");

  const heard = [...(earlier.data?.runs ?? []), ...Object.values(known)];
  const runs = [...new Map(heard.filter((run) => run.session === session).map((run) => [run.id, run])).values()];
  runs.sort((a, b) => a.created_at.localeCompare(b.created_at));
  const active = runs.find(({ ended_at }) => ended_at === null);

  const box = useFollowedEnd();

  return (
    <div className="conversation" ref={box}>
      {earlier.error && <ErrorNote error={earlier.error} retry={earlier.refetch} />}
      {earlier.data?.next_cursor && <Link href={`/runs${queryString({ agent, session })}`}>Earlier turns</Link>}
      {runs.map(({ id, input, ended_at }) => (
        <Turn key={id} id={id} input={input} isInLine={ended_at === null && id !== active?.id} onRead={learn} />
      ))}
      {runs.length === 0 && earlier.isLoading && <Loading />}
      {runs.length === 0 && !earlier.isLoading && (
        <Empty icon={MessageSquare} title={mayRun ? `Talk to ${agent}` : "Choose a session to read"}>
          Each message is a run under the agent's caps and gates. It remembers what was said in the same session.
        </Empty>
      )}
      {mayRun && (
        <Composer
          agent={agent}
          activeId={active?.id}
          hint={
            earlier.data
              ? `${dollars(earlier.data.cost_usd)} · ${count(earlier.data.usage.input_tokens + earlier.data.usage.output_tokens)} tokens`
              : "Shift-Enter starts a new line"
          }
          start={async (client, message) => {
            const body = { ...message, session: session ?? unusedSession, wait_s: 0 };
            learn(await client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body }));
            setUnusedSession(newSessionName());
            change({ agent, session: body.session }, { replace: true });
          }}
        />
      )}
    </div>
  );
}

/** Keeps the end in view as the content grows, unless the reader has scrolled up. */
function useFollowedEnd() {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const page = document.documentElement;
    let height = 0;
    const observer = new ResizeObserver(() => {
      if (scrollY + innerHeight >= height - NEAR_THE_END_PX) scrollTo(0, page.scrollHeight);
      height = page.scrollHeight;
    });
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return box;
}
