import { GitPullRequest, Moon } from "lucide-react";
import { Link } from "wouter";
import type { ProposalSummary } from "../../../../src/contract/proposals.ts";
import { usePages } from "../../api/hooks.ts";
import { oneOf, useUrlState } from "../../api/url-state.ts";
import { Status } from "../../ui/badge.tsx";
import { Filter } from "../../ui/filter.tsx";
import { Field } from "../../ui/form.tsx";
import { count, humanize } from "../../ui/format.ts";
import { proposalPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { type Column, ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { useSelectedAgent } from "../selected-agent.tsx";
import { DraftDialog } from "./draft-dialog.tsx";

const STATUSES = ["pending", "applied", "undone", "discarded", "held"] as const;

const COLUMNS: Column<ProposalSummary>[] = [
  { title: "Status", cell: ({ status }) => <Status value={status} /> },
  {
    title: "Proposal",
    kind: "main",
    cell: ({ id, title }) => (
      <Link href={proposalPath(id)} className="row-link">
        {title}
      </Link>
    ),
  },
  { title: "Changes", kind: "end", cell: ({ change_count }) => count(change_count) },
  { title: "By", wide: true, cell: ({ author }) => author },
  { title: "Created", kind: "end", wide: true, cell: ({ created_at }) => <RelativeTime at={created_at} /> },
];

export default function Proposals() {
  const { agent, select, show } = useSelectedAgent();
  const actions = agent && (
    <>
      {select}
      <Filter name="status" choices={STATUSES} label={humanize} />
      <DraftDialog
        label={
          <>
            <Moon /> Dream
          </>
        }
        title={`Have ${agent} dream`}
        description="It reads its notes, journal and recent runs, and proposes changes to its notes."
        start={(client, body, { number }) =>
          client.request("POST /v1/agents/{agent}/dreams", {
            params: { agent },
            body: { ...body, days: number("days") ?? undefined },
          })
        }
      >
        <Field label="Days of journal and runs" name="days" type="number" min={0} max={366} defaultValue={30} />
      </DraftDialog>
    </>
  );
  return (
    <Page title="Proposals" actions={actions}>
      {show((agent) => (
        <List agent={agent} />
      ))}
    </Page>
  );
}

function List({ agent }: { agent: string }) {
  const status = oneOf(STATUSES, useUrlState()[0].status);
  const proposals = usePages("GET /v1/agents/{agent}/proposals", { params: { agent }, query: { status } });
  const empty = (
    <Empty icon={GitPullRequest} title={`${agent} has no ${status ?? ""} proposals`}>
      A dream, a distilled document and a drafted skill each wait here for your decision.
    </Empty>
  );
  return <ListTable from={proposals} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />;
}
