import { Check, Undo2, X } from "lucide-react";
import { useLocation } from "wouter";
import type { ReviewDecision, RunReview, Verdict } from "../../../../src/contract/review.ts";
import type { Run } from "../../../../src/contract/runs.ts";
import type { Client } from "../../../../src/sdk/client/index.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog, type Values } from "../../ui/form.tsx";
import { RunLink, runPath } from "../../ui/links.tsx";
import { Callout } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { RelativeTime } from "../../ui/time.tsx";

/** A run's verdicts, the latest first, and what a person may do about an escalated one. */
export function Review({ run, review: { verdicts, resolution } }: { run: Run; review: RunReview }) {
  return (
    <Section title="Review" actions={run.status === "escalated" && !resolution && <Decisions id={run.id} />}>
      <div className="stack">
        {resolution && (
          <Callout>
            {resolution.decision === "accept" ? "Accepted" : "Sent back"} by {resolution.by}{" "}
            <RelativeTime at={resolution.at} />
            {resolution.comment ? `: ${resolution.comment} ` : ". "}
            <RunLink id={resolution.run_id}>View the new run</RunLink>
          </Callout>
        )}
        {verdicts.map((verdict, index) => <VerdictCard key={index} verdict={verdict} number={index + 1} />).reverse()}
      </div>
    </Section>
  );
}

function VerdictCard({ verdict, number }: { verdict: Verdict; number: number }) {
  const { approved, criteria, gaps, explanation, judge_run_id } = verdict;
  const findings = [
    ...gaps.map((text) => ({ text, met: false })),
    ...criteria.flatMap(({ criterion, met }) => (met ? [{ text: criterion, met }] : [])),
  ];
  return (
    <article className="card padded stack">
      <div className="row">
        <strong>Answer {number}</strong>
        <Badge tone={approved ? "good" : "warn"}>{approved ? "Approved" : "Rejected"}</Badge>
        <span className="grow" />
        <RunLink id={judge_run_id}>The judge's run</RunLink>
      </div>
      {findings.map(({ text, met }, index) => (
        <div key={index} className="row">
          <span className={`emblem ${met ? "good" : "bad"}`} role="img" aria-label={met ? "Met" : "Not met"}>
            {met ? <Check /> : <X />}
          </span>
          <span className="grow plain-text">{text}</span>
        </div>
      ))}
      {explanation && <p className="muted plain-text">{explanation}</p>}
      {findings.length === 0 && <p className="muted">It passed the checks that need no judge.</p>}
    </article>
  );
}

function Decisions({ id }: { id: string }) {
  const [, navigate] = useLocation();
  const decisionProps = (decision: ReviewDecision) => ({
    need: "approve" as const,
    act: (client: Client, { text }: Values) =>
      client.request("POST /v1/runs/{id}/review", {
        params: { id },
        body: { decision, comment: text("comment") || undefined, wait_s: 0 },
      }),
    onDone: (next: Run) => navigate(runPath(next.id)),
  });
  return (
    <>
      <FormDialog
        {...decisionProps("send_back")}
        trigger={
          <Button>
            <Undo2 /> Send back
          </Button>
        }
        title="Send it back"
        description="A new run gets your comment and a record of what was done, and is reviewed again."
        submit="Send it back"
      >
        <Field label="Comment" name="comment" required control={<textarea rows={4} />} />
      </FormDialog>
      <FormDialog
        {...decisionProps("accept")}
        trigger={
          <Button variant="primary">
            <Check /> Accept
          </Button>
        }
        title="Accept this answer"
        description="Its notes are kept, and the answer is delivered as if it had passed."
        submit="Accept the answer"
      >
        <Field label="Comment" name="comment" hint="Optional." control={<textarea rows={2} />} />
      </FormDialog>
    </>
  );
}
