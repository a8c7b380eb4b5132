import { ChevronRight, Eraser, Undo2 } from "lucide-react";
import { useState } from "react";
import type { Version } from "../../../src/contract/agents.ts";
import { usePages } from "../api/hooks.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionButton, Button } from "../ui/button.tsx";
import { FormDialog } from "../ui/form.tsx";
import { RunLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { LoadMore } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { Diff } from "./diff.tsx";
import { DownloadOnly } from "./download-only.tsx";
import { UndoRun } from "./undo-run.tsx";
import { useText } from "./use-text.ts";

export const useVersions = (agent: string, path: string) =>
  usePages("GET /v1/agents/{agent}/versions", { params: { agent }, query: { path, limit: 21 } });

/** A file's versions, each with what it changed. */
export function History({ agent, path }: { agent: string; path: string }) {
  const versions = useVersions(agent, path);
  const { data = [], hasNextPage } = versions;
  if (data.length === 0) return null;
  // A diff needs the previous version, so the last row waits for the next page.
  const shown = hasNextPage ? data.slice(0, -1) : data;
  return (
    <Section title="Versions">
      <ol className="card timeline versions">
        {shown.map((version, index) => (
          <Row key={version.id} agent={agent} version={version} before={data[index + 1]} isCurrent={index === 0} />
        ))}
      </ol>
      <LoadMore of={versions} />
    </Section>
  );
}

interface Props {
  agent: string;
  version: Version;
  before: Version | undefined;
}

function Row({ isCurrent, ...props }: Props & { isCurrent: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const { id, author, message, run_id, deleted, redacted, created_at } = props.version;
  const isPast = !isCurrent && !deleted && !redacted;
  const params = { agent: props.agent, id };
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <ChevronRight />
          <span className="grow cut">
            <strong>{author}</strong> <span className="muted">{message}</span>
          </span>
          {deleted && <Badge tone="bad">Deleted</Badge>}
          {redacted && <Badge tone="warn">Redacted</Badge>}
          {isCurrent && <Badge tone="accent">Current</Badge>}
          <span className="hint">
            <RelativeTime at={created_at} />
          </span>
        </summary>
        {isOpen && (
          <div className="stack inside">
            <Change {...props} />
            <div className="row">
              <span className="grow">
                <RunLink id={run_id}>The run that wrote it</RunLink>
              </span>
              {run_id && <UndoRun id={run_id} label="Undo that run" />}
              {isPast && <Redact {...params} />}
              {isPast && (
                <ActionButton
                  need="write"
                  done="Restored, as a new version"
                  act={(client) => client.request("POST /v1/agents/{agent}/versions/{id}/restore", { params })}
                >
                  <Undo2 /> Restore this version
                </ActionButton>
              )}
            </div>
          </div>
        )}
      </details>
    </li>
  );
}

function Redact(params: { agent: string; id: string }) {
  return (
    <FormDialog
      need="write"
      trigger={
        <Button>
          <Eraser /> Redact
        </Button>
      }
      title="Redact this version"
      description="Its text is permanently erased, as are identical past versions of the file. Runs keep what they quoted."
      submit="Redact"
      danger
      done="Redacted"
      act={(client) => client.request("POST /v1/agents/{agent}/versions/{id}/redact", { params })}
    />
  );
}

function Change({ agent, version, before }: Props) {
  const [older, newer] = [useText(agent, before), useText(agent, version)];
  return (
    <Loaded from={older}>
      {(before) => (
        <Loaded from={newer}>
          {(after) =>
            after === null ? (
              <DownloadOnly agent={agent} version={version} />
            ) : (
              <Diff before={before ?? ""} after={after} />
            )
          }
        </Loaded>
      )}
    </Loaded>
  );
}
