import { Brain } from "lucide-react";
import { Link } from "wouter";
import { useAll, useApi } from "../../api/hooks.ts";
import { oneOf, useUrlState } from "../../api/url-state.ts";
import { PathList } from "../../files/path-list.tsx";
import { consolePath } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { useSelectedAgent } from "../selected-agent.tsx";
import { FilteredNotes } from "./filtered-notes.tsx";
import { Hits } from "./hits.tsx";
import { NoteView } from "./note.tsx";
import { STATES, Toolbar, TYPES } from "./toolbar.tsx";

const MEMORY_PATH = /^(_private\/[^/]+\/)?(memory|wiki|journal)\/.*\.md$/i;

export default function Memory() {
  const { select, show } = useSelectedAgent();
  return (
    <Page title="Memory" actions={select}>
      {show((agent) => (
        <div key={agent} className="stack loose">
          <Toolbar agent={agent} />
          <MemoryView agent={agent} />
        </div>
      ))}
    </Page>
  );
}

function MemoryView({ agent }: { agent: string }) {
  const [{ q, type, state }] = useUrlState();
  if (q) return <Hits agent={agent} q={q} />;
  if (type || state) return <FilteredNotes agent={agent} type={oneOf(TYPES, type)} filter={oneOf(STATES, state)} />;
  return <Notes agent={agent} />;
}

function Notes({ agent }: { agent: string }) {
  const [{ path: chosen }] = useUrlState();
  const files = useAll("GET /v1/agents/{agent}/files", { params: { agent }, query: { limit: 500 } });
  const recent = useApi("GET /v1/agents/{agent}/versions", { params: { agent } }).data?.items ?? [];
  return (
    <Loaded from={files}>
      {(entries) => {
        const existing = new Set(entries.map(({ path }) => path));
        // A note that was deleted recently is listed too, so that it can be restored.
        const deleted = recent.filter((version) => version.deleted).map(({ path }) => path);
        const paths = [...new Set([...existing, ...deleted])].filter((path) => MEMORY_PATH.test(path));
        const label = (path: string) => path.replace(/^memory\/|\.md$/g, "") + (existing.has(path) ? "" : " (deleted)");
        const current = chosen ?? paths.find((path) => !/\/index\.md$/i.test(path)) ?? paths[0];
        return current ? (
          <div className="browser">
            <div className="stack">
              <PathList paths={paths} current={current} label={label} />
            </div>
            <NoteView key={current} agent={agent} path={current} />
          </div>
        ) : (
          <div className="card">
            <Empty icon={Brain} title={`${agent} has no notes yet`}>
              <Link href={consolePath(agent)}>Tell it something worth remembering</Link>, and its note appears here.
            </Empty>
          </div>
        );
      }}
    </Loaded>
  );
}
