import { BookOpen } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApiIf } from "../../api/hooks.ts";
import { plural } from "../../ui/format.ts";
import { proposalPath } from "../../ui/links.tsx";
import { Note } from "../../ui/loaded.tsx";
import { DraftDialog } from "./draft-dialog.tsx";

/** Leads from a run to its proposal, while that waits for a person. */
export function PendingProposal({ run: { id, agent, ended_at } }: { run: Run }) {
  const query = { run_id: id, status: "pending" as const };
  const proposal = useApiIf(ended_at !== null, "GET /v1/agents/{agent}/proposals", { params: { agent }, query }).data
    ?.items[0];
  return (
    proposal && (
      <Note action={<Link href={proposalPath(proposal.id)}>Review</Link>}>
        This run proposes {plural(proposal.change_count, "change")}.
      </Note>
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
      about="A model writes down its steps, for the next task of this kind."
      start={(client, body) => client.request("POST /v1/runs/{id}/distill", { params: { id }, body })}
    />
  );
}
