import { FlaskConical } from "lucide-react";
import { Link, useParams } from "wouter";
import type { CaseResult, Eval } from "../../../../src/contract/evals.ts";
import { useApi } from "../../api/hooks.ts";
import { Badge, Status } from "../../ui/badge.tsx";
import { humanize } from "../../ui/format.ts";
import { agentPath, RunLink, runPath } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { Cost } from "../../ui/money.tsx";
import { DescriptionList, Page } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { formatCommit, formatScore, verdictOf } from "./format.ts";

export default function EvalPage() {
  const { id } = useParams<{ id: string }>();
  const result = useApi("GET /v1/evals/{id}", { params: { id } });
  const report = result.data;
  return (
    <Page
      title={report ? `Eval of ${report.agent}` : "Eval"}
      parent={report && { title: "Evals", href: agentPath(report.agent, "evals") }}
      badge={report && <Status value={verdictOf(report)} />}
      description={report && `${report.results.length} of ${report.cases} cases done, ${report.passed} passed`}
    >
      <Loaded from={result}>{(data) => <Results report={data} />}</Loaded>
    </Page>
  );
}

function Results({ report: { id, results, commit, baseline, judge, mean_score, cost_usd } }: { report: Eval }) {
  return (
    <div className="with-aside">
      <Table
        rows={results}
        keyOf={({ path }) => path}
        columns={[
          { title: "Case", kind: "wrap", cell: (result) => <Case result={result} /> },
          {
            title: "Verdict",
            cell: ({ verdict, regressed }) =>
              regressed ? <Badge tone="bad">Regressed</Badge> : <Status value={verdict} />,
          },
          { title: "Score", kind: "end", cell: ({ weighted_score }) => formatScore(weighted_score) },
        ]}
        empty={
          <Empty icon={FlaskConical} title="No case is done">
            Each appears here once it has been graded.
          </Empty>
        }
      />
      <DescriptionList
        of={{
          Commit: formatCommit(commit),
          "Mean score": formatScore(mean_score),
          "Cases' cost": <Cost usd={cost_usd} />,
          Baseline:
            baseline &&
            `${formatCommit(baseline.commit)}: ${baseline.passed} passed, ${formatScore(baseline.mean_score)}`,
          Judge: judge,
          Run: <RunLink id={id} />,
        }}
      />
    </div>
  );
}

function Case({ result: { id, category, run_id, problems, scores } }: { result: CaseResult }) {
  return (
    <>
      <Link href={runPath(run_id)}>
        <strong>{id}</strong>
      </Link>{" "}
      <span className="muted">{category}</span>
      <div>{problems.join(" ")}</div>
      {Object.entries(scores).map(([name, { score, justification }]) => (
        <div key={name} className="muted">
          {humanize(name)} {score}: {justification}
        </div>
      ))}
    </>
  );
}
