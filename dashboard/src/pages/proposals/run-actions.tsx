import { BookOpen } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApiIf } from "../../api/hooks.ts";
import { plural } from "../../ui/format.ts";
import { proposalPath } from "../../ui/links.tsx";
import { Callout } from "../../ui/loaded.tsx";
import { DraftDialog } from "./draft-dialog.tsx";

/** Links from a run to its proposal, while the proposal is pending. */
export function PendingProposal({ run: { id, agent, ended_at } }: { run: Run }) {
  const query = { run_id: id, status: "pending" as const };
  const proposal = useApiIf(ended_at !== null, "GET /v1/agents/{agent}/proposals", { params: { agent }, query }).data
    ?.items[0];
  return (
    proposal && (
      <Callout action={<Link href={proposalPath(proposal.id)}>Review</Link>}>
        This run proposes {plural(proposal.change_count, "change")}.
      </Callout>
    )
  );
}

export function DraftSkill({ run: { id, status, tool_calls } }: { run: Run }) {
  if (status !== "succeeded" || tool_calls.length === 0) return null;
  return (
    <DraftDialog
      label={
        <>
          <BookOpen /> Make a skill
        </>
      }
      title="Make a skill of this run"
      description="A model writes down its steps, for the next task of this kind."
      start={(client, body) => client.request("POST /v1/runs/{id}/distill", { params: { id }, body })}
    />
  );
}
