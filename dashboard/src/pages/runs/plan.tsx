import type { SubGoalState } from "../../../../src/contract/goals.ts";
import { useApi, useApiIf } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { plural } from "../../ui/format.ts";
import { RunLink } from "../../ui/links.tsx";
import { Callout, Loaded } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Cost } from "../../ui/money.tsx";
import { Section } from "../../ui/page.tsx";
import { ApprovalCard } from "../approvals/approval-card.tsx";

/** A goal's current plan, with its sub-goals' pending approvals. */
export function Plan({ id }: { id: string }) {
  const goal = useApi("GET /v1/goals/{id}", { params: { id } });
  return (
    <Section title="Plan" description={goal.data?.plan?.reason}>
      <Loaded from={goal}>
        {({ plan, run }) =>
          plan ? (
            <div className="stack">
              {plan.sub_goals.map((subGoal) => (
                <SubGoal key={subGoal.id} subGoal={subGoal} />
              ))}
            </div>
          ) : (
            <Callout>{run.ended_at ? "No plan was made." : "The plan is being made."}</Callout>
          )
        }
      </Loaded>
    </Section>
  );
}

function SubGoal({ subGoal }: { subGoal: SubGoalState }) {
  const { id, agent, input, done_when, after, run_id, output, error } = subGoal;
  // The goal is updated only when a sub-goal ends, so its status and cost so far come from its own run.
  const run = useApiIf(run_id !== null, "GET /v1/runs/{id}", { params: { id: run_id ?? "" } }).data;
  const rejections = run?.review?.verdicts.filter(({ approved }) => !approved).length ?? 0;
  return (
    <article className="card padded stack" aria-label={`Sub-goal ${id}`}>
      <div className="row">
        <span className="grow">
          <strong>{id}</strong> <span className="muted">by {agent}</span>
        </span>
        <Status value={run?.status ?? subGoal.status} />
      </div>
      <div>
        <p className="plain-text">{input}</p>
        {after.length > 0 && <p className="hint">After {after.join(" and ")}</p>}
        {done_when.length > 0 && <p className="hint plain-text">Done when: {done_when.join("; ")}</p>}
      </div>
      {run?.waiting?.reason === "approval" && <PendingApprovals runId={run.id} />}
      {error && <Callout tone="bad">{error.message}</Callout>}
      {output && (
        <details>
          <summary>Its answer</summary>
          <Markdown text={output} />
        </details>
      )}
      {run_id && (
        <div className="row hint">
          <Cost usd={run?.cost_usd ?? subGoal.cost_usd} estimated={run?.cost_estimated} />
          {rejections > 0 && <span>{plural(rejections, "answer")} rejected</span>}
          <RunLink id={run_id} />
        </div>
      )}
    </article>
  );
}

export function PendingApprovals({ runId }: { runId: string }) {
  const { data } = useApi("GET /v1/approvals", { query: { run_id: runId, status: "pending" } });
  return data?.items.map((approval) => <ApprovalCard key={approval.id} approval={approval} inRun />);
}
