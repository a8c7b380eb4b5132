import { useEffect, useState } from "react";
import type { RunEvent } from "../../../src/sdk/client/index.ts";
import type { QueryResult } from "./hooks.ts";
import { refreshSoon } from "./query-client.ts";
import { useSession } from "./session.ts";

/** A replay brings thousands of events at once, so they are shown in batches. */
const BATCH_MS = 40;

/** Streams a run's events from the start. Key the component by the run's id. */
export function useRunEvents(id: string): QueryResult<RunEvent[]> {
  const { client } = useSession();
  const [data, setData] = useState<RunEvent[]>();
  const [error, setError] = useState<Error | null>(null);

  useEffect(() => {
    if (error) return;
    const stop = new AbortController();
    const events: RunEvent[] = [];
    let timer: ReturnType<typeof setTimeout> | undefined;
    function show() {
      timer = undefined;
      setData([...events]);
    }
    async function follow() {
      for await (const event of client.events(id, { signal: stop.signal })) {
        events.push(event);
        timer ??= setTimeout(show, BATCH_MS);
      }
      refreshSoon();
    }
    follow().catch((cause: Error) => stop.signal.aborted || setError(cause));
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [client, id, error]);

  return { data, error, refetch: () => setError(null) };
}
