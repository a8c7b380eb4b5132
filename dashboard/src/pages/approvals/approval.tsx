import { useParams } from "wouter";
import { useApi } from "../../api/hooks.ts";
import { Loaded } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { ApprovalCard } from "./approval-card.tsx";

export default function ApprovalPage() {
  const approval = useApi("GET /v1/approvals/{id}", { params: useParams<{ id: string }>() });
  return (
    <Page title="Approval" parent={{ title: "Approvals", href: "/approvals" }}>
      <Loaded from={approval}>{(data) => <ApprovalCard approval={data} />}</Loaded>
    </Page>
  );
}
