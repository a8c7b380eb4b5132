import { Target } from "lucide-react";
import { useApi, usePages } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Status } from "../../ui/badge.tsx";
import { Field, Form } from "../../ui/form.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Callout, Empty, Loaded } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Cost } from "../../ui/money.tsx";
import { Page, Section } from "../../ui/page.tsx";
import { Cancel } from "../runs/cancel.tsx";
import { PendingApprovals, Plan } from "../runs/plan.tsx";
import { RunsTable } from "../runs/runs-table.tsx";

export default function Goals() {
  const [{ goal }, change] = useUrlState();
  const goals = usePages("GET /v1/runs", { query: { trigger: "goal", limit: 20 } });
  const canRun = useCan("run");
  return (
    <Page
      title="Goals"
      parent={{ title: "Console", href: "/console" }}
      description="Say what you want done. The agents that fit are found by their descriptions."
    >
      {canRun && (
        <div className="card padded">
          <Form
            submit="Start the goal"
            act={(client, { exact, all }) => {
              const flags = { split: all("split").length > 0, approve_plan: all("approve_plan").length > 0 };
              return client.request("POST /v1/goals", { body: { input: exact("input"), ...flags, wait_s: 0 } });
            }}
            onDone={({ id }) => change({ goal: id })}
          >
            <Field label="Goal" name="input" required control={<textarea rows={3} />} />
            <div className="row">
              <label className="row">
                <input type="checkbox" name="approve_plan" /> Let me approve the plan
              </label>
              <label className="row">
                <input type="checkbox" name="split" /> Plan it even if one agent fits
              </label>
            </div>
          </Form>
        </div>
      )}
      {goal && <GoalProgress id={goal} />}
      <Section title="Latest goals">
        <RunsTable from={goals} empty={<Empty icon={Target} title="No goals yet" />} />
      </Section>
    </Page>
  );
}

function GoalProgress({ id }: { id: string }) {
  return (
    <Loaded from={useApi("GET /v1/goals/{id}", { params: { id } })}>
      {({ run }) => (
        <div className="stack loose">
          <div className="row">
            <Status value={run.status} />
            <Cost usd={run.cost_usd} estimated={run.cost_estimated} />
            <span className="grow">
              <RunLink id={id} />
            </span>
            {run.ended_at === null && <Cancel id={id} label="Stop" />}
          </div>
          {run.error && <Callout tone="bad">{run.error.message}</Callout>}
          {run.output && (
            <Section title="Answer">
              <div className="card padded">
                <Markdown text={run.output} />
              </div>
            </Section>
          )}
          <Plan id={id} />
          {run.waiting?.reason === "approval" && <PendingApprovals runId={id} />}
        </div>
      )}
    </Loaded>
  );
}
