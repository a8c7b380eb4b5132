import { Link, useParams } from "wouter";
import type { Proposal, ProposedChange, ProposedFile } from "../../../../src/contract/proposals.ts";
import { useApi } from "../../api/hooks.ts";
import { queryString } from "../../api/url-state.ts";
import { UnifiedDiff } from "../../files/diff.tsx";
import { Badge, Status } from "../../ui/badge.tsx";
import { ActionButton, Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { dateTime, humanize, plural } from "../../ui/format.ts";
import { AgentLink, filePath, RunLink, runPath } from "../../ui/links.tsx";
import { Callout, Loaded } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { DescriptionList, Page, Section } from "../../ui/page.tsx";

export default function ProposalPage() {
  const result = useApi("GET /v1/proposals/{id}", { params: useParams<{ id: string }>() });
  const proposal = result.data;
  return (
    <Page
      title={proposal?.title ?? "Proposal"}
      parent={{ title: "Proposals", href: `/proposals${queryString({ agent: proposal?.agent })}` }}
      badge={proposal && <Status value={proposal.status} />}
      actions={proposal && <Decisions proposal={proposal} changes={proposal.changes} />}
    >
      <Loaded from={result}>{(data) => <Details proposal={data} />}</Loaded>
    </Page>
  );
}

function Details({ proposal }: { proposal: Proposal }) {
  const { id, agent, author, run_id, created_at, status, report, changes } = proposal;
  return (
    <div className="with-aside">
      <div className="stack loose">
        {status === "held" && <Callout>Its run is still adding to this proposal.</Callout>}
        {report && (
          <Section title="Report">
            <div className="card padded">
              <Markdown text={report} />
            </div>
          </Section>
        )}
        <Section title={plural(changes.length, "change")}>
          {changes.map((change) => (
            <Change key={change.number} proposal={proposal} change={change} />
          ))}
        </Section>
      </div>
      <DescriptionList
        of={{
          Agent: <AgentLink name={agent} />,
          By: author,
          Created: dateTime(created_at),
          Run: run_id && <RunLink id={run_id} />,
          Id: <code>{id}</code>,
        }}
      />
    </div>
  );
}

function Change({ proposal, change }: { proposal: Proposal; change: ProposedChange }) {
  const { number, summary, status, sources, files } = change;
  return (
    <article className="card padded stack" aria-label={`Change ${number}`}>
      <div className="row">
        <strong className="grow whole plain-text">
          {number}. {summary}
        </strong>
        <Status value={status} />
        {proposal.changes.length > 1 && <Decisions proposal={proposal} changes={[change]} />}
      </div>
      {sources.length > 0 && (
        <div className="row hint">
          Sources:
          {sources.map((source) => (
            <Source key={source} agent={proposal.agent} source={source} />
          ))}
        </div>
      )}
      {files.map((file) => (
        <File key={file.path} file={file} />
      ))}
    </article>
  );
}

function Source({ agent, source }: { agent: string; source: string }) {
  if (/^[^:]+\/.+\.\w+$/.test(source))
    return (
      <Link className="cut" href={filePath(agent, source)}>
        {source}
      </Link>
    );
  return source.startsWith(`${agent}.`) ? (
    <Link className="cut" href={runPath(source)}>
      {source}
    </Link>
  ) : (
    <span className="cut">{source}</span>
  );
}

function File({ file: { path, action, diff, conflict } }: { file: ProposedFile }) {
  return (
    <div className="stack">
      <div className="row">
        <code className="cut">{path}</code>
        <Badge>{humanize(action)}</Badge>
        {conflict && <Badge tone="bad">Changed since</Badge>}
      </div>
      {diff && <UnifiedDiff text={diff} />}
    </div>
  );
}

/** Acts on exactly the changes that are on the screen and have no conflict. */
function Decisions({ proposal: { id, status }, changes }: { proposal: Proposal; changes: ProposedChange[] }) {
  if (status === "held") return null;
  const open = changes.filter(({ status }) => status === "pending" || status === "undone");
  const clean = (some: ProposedChange[]) => some.filter(({ files }) => !files.some(({ conflict }) => conflict));
  const [toApply, toUndo] = [clean(open), clean(changes.filter(({ status }) => status === "applied"))];
  const request = (some: ProposedChange[]) => ({ params: { id }, body: { changes: some.map(({ number }) => number) } });
  const label = (verb: string, { length }: ProposedChange[]) =>
    changes.length === 1 ? verb : `${verb} ${length === changes.length ? "all" : plural(length, "change")}`;
  return (
    <>
      {open.length > 0 && (
        <FormDialog
          need="write"
          trigger={<Button>{label("Discard", open)}</Button>}
          title={`Discard ${plural(open.length, "change")}`}
          description="The proposed text is erased. The agent's files stay as they are."
          submit="Discard"
          danger
          act={(client) => client.request("POST /v1/proposals/{id}/discard", request(open))}
        />
      )}
      {toUndo.length > 0 && (
        <ActionButton
          need="write"
          done="Undone"
          act={(client) => client.request("POST /v1/proposals/{id}/undo", request(toUndo))}
        >
          {label("Undo", toUndo)}
        </ActionButton>
      )}
      {toApply.length > 0 && (
        <ActionButton
          need="write"
          variant="primary"
          done="Applied"
          act={(client) => client.request("POST /v1/proposals/{id}/apply", request(toApply))}
        >
          {label("Apply", toApply)}
        </ActionButton>
      )}
    </>
  );
}
