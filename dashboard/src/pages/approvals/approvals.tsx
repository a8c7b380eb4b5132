import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Approval } from "../../../../src/contract/approvals.ts";
import { useApiIf, usePages } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Status } from "../../ui/badge.tsx";
import { AgentFilter } from "../../ui/filter.tsx";
import { approvalPath } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { Page, Section } from "../../ui/page.tsx";
import { type Column, ListTable, LoadMore } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { summarizeInput } from "./format.ts";

const COLUMNS: Column<Approval>[] = [
  { title: "Status", cell: ({ status }) => <Status value={status} /> },
  { title: "Agent", wide: true, cell: ({ agent }) => agent },
  {
    title: "Call",
    kind: "main",
    cell: ({ id, tool, input }) => (
      <Link href={approvalPath(id)} className="row-link">
        {tool} <span className="muted">{summarizeInput(input)}</span>
      </Link>
    ),
  },
  { title: "Decided by", wide: true, cell: ({ decided_by }) => decided_by },
  { title: "Asked", kind: "end", cell: ({ created_at }) => <RelativeTime at={created_at} /> },
];

export default function Approvals() {
  const [{ agent }] = useUrlState();
  const pending = usePages("GET /v1/approvals", { query: { status: "pending", agent, limit: 20 } });
  const all = usePages("GET /v1/approvals", { query: { agent, limit: 25 } });
  return (
    <Page title="Approvals" actions={useCan("read") && <AgentFilter />}>
      <Loaded from={pending}>{(items) => <PendingList key={agent} pending={items} />}</Loaded>
      <LoadMore of={pending} />
      {all.data?.length !== 0 && (
        <Section title="History">
          <ListTable from={all} columns={COLUMNS} keyOf={({ id }) => id} empty={null} />
        </Section>
      )}
    </Page>
  );
}

/** New approvals are appended and decided ones stay in place, so that no card moves just as it is tapped. */
function PendingList({ pending }: { pending: Approval[] }) {
  const [shown, setShown] = useState(pending);
  const arrived = pending.filter(({ id }) => !shown.some((approval) => approval.id === id));
  if (arrived.length > 0) setShown([...shown, ...arrived]);

  if (shown.length === 0) {
    return (
      <div className="card">
        <Empty icon={ShieldCheck} title="Nothing is waiting for you">
          When an agent wants to do something that its permissions do not cover, it stops and asks here.
        </Empty>
      </div>
    );
  }
  return shown.map((approval) => (
    <LiveApprovalCard key={approval.id} approval={approval} hasLeft={!pending.some(({ id }) => id === approval.id)} />
  ));
}

function LiveApprovalCard({ approval, hasLeft }: { approval: Approval; hasLeft: boolean }) {
  const { data } = useApiIf(hasLeft, "GET /v1/approvals/{id}", { params: { id: approval.id } });
  return <ApprovalCard approval={data ?? approval} />;
}
