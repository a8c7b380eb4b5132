import { Link, useParams } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApi } from "../../api/hooks.ts";
import { useRunEvents } from "../../api/run-events.ts";
import { queryString } from "../../api/url-state.ts";
import { UndoRun } from "../../files/undo-run.tsx";
import { Timeline } from "../../timeline/timeline.tsx";
import { Status } from "../../ui/badge.tsx";
import { CopyButton } from "../../ui/code.tsx";
import { count, dateTime, tokens } from "../../ui/format.ts";
import { AgentLink, consolePath, memoryPath, RunLink } from "../../ui/links.tsx";
import { Callout, Loaded } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Cost } from "../../ui/money.tsx";
import { DescriptionList, Page, Section } from "../../ui/page.tsx";
import { Elapsed, RelativeTime } from "../../ui/time.tsx";
import { MakeCase } from "../evals/make-case.tsx";
import { DraftSkill, PendingProposal } from "../proposals/run-actions.tsx";
import { Cancel } from "./cancel.tsx";
import { Plan } from "./plan.tsx";
import { Review } from "./review.tsx";
import { RunAgain } from "./run-again.tsx";

export default function RunPage() {
  const { id } = useParams<{ id: string }>();
  const result = useApi("GET /v1/runs/{id}", { params: { id } });
  const run = result.data;
  return (
    <Page
      title={run ? `Run of ${run.agent}` : "Run"}
      parent={{ title: "Runs", href: "/runs" }}
      badge={run && <Status value={run.status} />}
      description={
        run && (
          <span className="narrow">
            <Cost usd={run.cost_usd} estimated={run.cost_estimated} /> · {run.trigger} ·{" "}
            <RelativeTime at={run.created_at} />
          </span>
        )
      }
      actions={
        run &&
        (run.ended_at === null ? (
          <Cancel id={id} label="Cancel" />
        ) : (
          <>
            <UndoRun id={id} label="Undo its writes" />
            <DraftSkill run={run} />
            <MakeCase run={run} />
            <RunAgain run={run} />
          </>
        ))
      }
    >
      <Loaded from={result}>{(data) => <Details run={data} />}</Loaded>
    </Page>
  );
}

function Details({ run }: { run: Run }) {
  const events = useRunEvents(run.id);
  return (
    <div className="with-aside">
      <div className="stack loose">
        {run.error && (
          <Callout tone="bad">
            <code>{run.error.code}</code> {run.error.message}
          </Callout>
        )}
        {run.waiting && (
          <Callout
            tone="warn"
            action={run.waiting.reason === "remote" && <Link href={`/remote?agent=${run.agent}`}>Reply</Link>}
          >
            {run.waiting.message}
          </Callout>
        )}
        <PendingProposal run={run} />
        <Section title="Input">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
          <p className="card padded plain-text bounded" tabIndex={0}>
            {run.input}
          </p>
        </Section>
        {run.output && run.ended_at && (
          <Section title="Output" actions={<CopyButton text={run.output} label="Copy the output" />}>
            <div className="card padded">
              <Markdown text={run.output} />
            </div>
          </Section>
        )}
        {run.review && <Review run={run} review={run.review} />}
        {run.trigger === "goal" && <Plan id={run.id} />}
        <Section title="Timeline">
          {run.status === "queued" ? (
            <Callout>This run has not started yet.</Callout>
          ) : (
            <Loaded from={events}>{(data) => <Timeline run={run} events={data} />}</Loaded>
          )}
        </Section>
      </div>
      <RunMetadata run={run} />
    </div>
  );
}

function RunMetadata({ run }: { run: Run }) {
  const { id, agent, session, captures, children } = run;
  return (
    <DescriptionList
      of={{
        Agent: <AgentLink name={agent} />,
        Cost: <Cost usd={run.cost_usd} estimated={run.cost_estimated} />,
        Took: <Elapsed from={run.created_at} to={run.ended_at} />,
        Trigger: run.trigger,
        Started: dateTime(run.created_at),
        Model: run.model,
        "Pinned to": run.commit && <code>{run.commit}</code>,
        Tokens: tokens(run.usage),
        Session: session && <Link href={consolePath(agent, session)}>{session}</Link>,
        Parent: run.parent_run_id && <RunLink id={run.parent_run_id} />,
        "Retry of": run.retry_of && <RunLink id={run.retry_of} />,
        Follows: run.follows_run_id && <RunLink id={run.follows_run_id} />,
        Children: children.length > 0 && (
          <Link href={`/runs${queryString({ parent_run_id: id })}`}>{count(children.length)}</Link>
        ),
        Playbooks: run.playbooks.join(", "),
        Remembered:
          captures.length > 0 &&
          [...new Set(captures)].map((path) => (
            <div key={path}>
              <Link href={memoryPath(agent, path)}>{path}</Link>
            </div>
          )),
        Id: <code>{id}</code>,
      }}
    />
  );
}
