import { ArrowUp, MessageSquare } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Run, RunSummary } from "../../../../src/contract/runs.ts";
import { useAction, useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { queryString, useUrlState } from "../../api/url-state.ts";
import { Button } from "../../ui/button.tsx";
import { dayOf, dollars } from "../../ui/format.ts";
import { Empty, ErrorNote, Loading } from "../../ui/loaded.tsx";
import { Cancel } from "../runs/cancel.tsx";
import { Turn } from "./turn.tsx";

/** Each is a stream to read, so earlier ones are left to the page of runs. */
const TURNS_SHOWN = 20;
const NEAR_THE_END_PX = 160;

const newSessionName = () => `console-${dayOf(Date.now(), "UTC")}-${Math.random().toString(36).slice(2, 7)}`;

export function Conversation({ agent, session }: { agent: string; session: string | undefined }) {
  const [, change] = useUrlState();
  const [input, setInput] = useState("");
  // The ledger hears of a run a moment after it has begun, and of its end likewise.
  const [known, setKnown] = useState<Record<string, Run>>({});
  const [learn] = useState(() => (run: Run) => setKnown((all) => ({ ...all, [run.id]: run })));
  const earlier = useApiIf(session !== undefined, "GET /v1/runs", { query: { agent, session, limit: TURNS_SHOWN } });
  const mayRun = useCan("run");

  const heard: RunSummary[] = [...(earlier.data?.items ?? []), ...Object.values(known)];
  const runs = [...new Map(heard.filter((run) => run.session === session).map((run) => [run.id, run])).values()];
  runs.sort((a, b) => a.created_at.localeCompare(b.created_at));
  const active = runs.find(({ ended_at }) => ended_at === null);

  const send = useAction(async (client) => {
    const body = { input, session: session ?? newSessionName(), wait_s: 0 };
    learn(await client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body }));
    change({ agent, session: body.session }, { replace: true });
    setInput((typed) => (typed === input ? "" : typed));
  });
  const maySend = !active && !send.isPending && input.trim() !== "";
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
      {send.error && <ErrorNote error={send.error} />}
      {mayRun && (
        <form
          className="card composer"
          onSubmit={(event) => {
            event.preventDefault();
            if (maySend) send.mutate();
          }}
        >
          <textarea
            aria-label="Message"
            placeholder={`Message ${agent}…`}
            value={input}
            onChange={({ target }) => setInput(target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
          <div className="row">
            <span className="hint grow">
              {runs.length > 0
                ? `${dollars(runs.reduce((sum, run) => sum + run.cost_usd, 0))} for these turns`
                : "Shift-Enter starts a new line"}
            </span>
            {active ? (
              <Cancel id={active.id} label="Stop" />
            ) : (
              <Button type="submit" look="primary" disabled={!maySend}>
                <ArrowUp /> Send
              </Button>
            )}
          </div>
        </form>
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
