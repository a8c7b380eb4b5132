import { Search } from "lucide-react";
import { Link } from "wouter";
import type { SearchHit } from "../../../../src/contract/memory.ts";
import { usePages } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { memoryPath, RunLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { LoadMore } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";

export function Hits({ agent, q }: { agent: string; q: string }) {
  const hits = usePages("GET /v1/agents/{agent}/search", { params: { agent }, query: { q } });
  return (
    <>
      <Loaded from={hits}>
        {(found) =>
          found.length > 0 ? (
            <div className="stack">
              {found.map((hit) => (
                <Hit key={hit.path ?? hit.run_id} agent={agent} hit={hit} />
              ))}
            </div>
          ) : (
            <div className="card">
              <Empty icon={Search} title="Nothing matches">
                Search matches keywords, not meaning. Try other words.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <LoadMore of={hits} />
    </>
  );
}

function Hit({ agent, hit }: { agent: string; hit: SearchHit }) {
  const { path, run_id = null, session, source, page, time, status = "live", snippet, created_at } = hit;
  return (
    <article className="card padded stack">
      <div className="row">
        <span className="grow cut">
          {path ? (
            <Link href={memoryPath(agent, path)}>
              {[source ?? path, page && `page ${page}`, time].filter(Boolean).join(", ")}
            </Link>
          ) : (
            <RunLink id={run_id}>{session ? `A run in ${session}` : "A run"}</RunLink>
          )}
        </span>
        {status !== "live" && <Status value={status} />}
        <span className="hint">
          <RelativeTime at={created_at} />
        </span>
      </div>
      <p className="plain-text">{snippet}</p>
    </article>
  );
}
