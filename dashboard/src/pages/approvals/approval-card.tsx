import { Check } from "lucide-react";
import type { Approval, Decision } from "../../../../src/contract/approvals.ts";
import { useAction } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { RiskBadge, Status } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog, readForm } from "../../ui/form.tsx";
import { humanize } from "../../ui/format.ts";
import { RunLink } from "../../ui/links.tsx";
import { ErrorCallout } from "../../ui/loaded.tsx";
import { RelativeTime, TimeLeft } from "../../ui/time.tsx";
import { ExactInput } from "./exact-input.tsx";
import { approvalTitle } from "./format.ts";

export function ApprovalCard({ approval: listed, inRun }: { approval: Approval; inRun?: boolean }) {
  const params = { id: listed.id };
  const decide = useAction((client, body: Decision) => client.request("POST /v1/approvals/{id}", { params, body }));
  // The ledger's list lags behind the decision.
  const approval = decide.data ?? listed;
  const { kind, status, why, risk, reason, decided_by, decided_at, session } = approval;
  const [canDecide, canRead] = [useCan("approve"), useCan("read")];
  const isQuestion = kind === "question";

  return (
    <article className="card padded stack approval" aria-label={approvalTitle(approval)}>
      <div>
        <div className="row">
          <strong className="grow whole heading">{approvalTitle(approval)}</strong>
          {!isQuestion && <RiskBadge risk={risk} />}
          {status !== "pending" && <Status value={status} />}
        </div>
        {!isQuestion && <p className="muted why">It asks because {why.replace(/\.$/, "")}.</p>}
      </div>
      <ExactInput input={approval.input} />
      {reason && (
        <p className="plain-text">
          <span className="muted">{isQuestion && status === "approved" ? "Answer" : "Reason"}:</span> {reason}
        </p>
      )}
      {decide.error && <ErrorCallout error={decide.error} />}
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const answer = isQuestion ? readForm(event.currentTarget).text("answer") : undefined;
          decide.mutate({ decision: "approve", answer });
        }}
      >
        {status === "pending" && canDecide && isQuestion && (
          <Field label="Your answer" name="answer" required control={<textarea rows={2} />} />
        )}
        <div className="row">
          <span className="row hint grow whole">
            {status === "pending" ? (
              <span>
                <TimeLeft until={approval.expires_at} />, then it is denied
              </span>
            ) : (
              <span>
                {humanize(status)} {decided_by && `by ${decided_by}`} {decided_at && <RelativeTime at={decided_at} />}
              </span>
            )}
            {!inRun && canRead && <RunLink id={approval.run_id} />}
          </span>
          {status === "pending" && canDecide && (
            <div className="row decisions">
              <FormDialog
                need="approve"
                trigger={<Button disabled={decide.isPending}>{isQuestion ? "Decline" : "Deny"}</Button>}
                title={isQuestion ? "Decline to answer" : `Deny ${approval.tool}`}
                submit={isQuestion ? "Decline" : "Deny"}
                danger
                act={(_, { text }) => decide.mutateAsync({ decision: "deny", reason: text("reason") || undefined })}
              >
                <Field
                  label="Reason"
                  name="reason"
                  hint="Optional. The agent sees it."
                  control={<textarea rows={3} />}
                />
              </FormDialog>
              {approval.may_always && (
                <Button
                  disabled={decide.isPending}
                  onClick={() => decide.mutate({ decision: "approve", always: true })}
                >
                  Always in this {session === null ? "run" : "session"}
                </Button>
              )}
              <Button type="submit" variant="primary" disabled={decide.isPending}>
                <Check /> {isQuestion ? "Answer" : "Approve"}
              </Button>
            </div>
          )}
        </div>
      </form>
    </article>
  );
}
