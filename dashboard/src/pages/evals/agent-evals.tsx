import { FlaskConical } from "lucide-react";
import { Link, useLocation } from "wouter";
import { usePages } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { evalPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Cost } from "../../ui/money.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import type { TabProps } from "../agents/tab-props.ts";
import { formatCommit, formatScore, verdictOf } from "./format.ts";

export default function AgentEvals({ agent: { name: agent } }: TabProps) {
  const [, navigate] = useLocation();
  const evals = usePages("GET /v1/agents/{agent}/evals", { params: { agent } });
  return (
    <Section
      title="Quality and cost by commit"
      description="One row for each eval. The cost is that of a case's run, without the judge."
      actions={
        <ActionButton
          need="run"
          act={(client) => client.request("POST /v1/agents/{agent}/evals", { params: { agent }, body: { wait_s: 0 } })}
          onDone={({ id }) => navigate(evalPath(id))}
        >
          Run the evals
        </ActionButton>
      }
    >
      <ListTable
        from={evals}
        keyOf={({ id }) => id}
        columns={[
          {
            title: "Commit",
            kind: "main",
            cell: ({ id, commit }) => (
              <Link className="row-link" href={evalPath(id)}>
                {formatCommit(commit)}
              </Link>
            ),
          },
          { title: "Result", cell: (summary) => <Status value={verdictOf(summary)} /> },
          { title: "Passed", kind: "end", wide: true, cell: ({ passed, cases }) => `${passed} of ${cases}` },
          { title: "Score", kind: "end", cell: ({ mean_score }) => formatScore(mean_score) },
          { title: "Cost per case", kind: "end", cell: ({ cost_usd, cases }) => <Cost usd={cost_usd / cases} /> },
          { title: "When", kind: "end", wide: true, cell: ({ created_at }) => <RelativeTime at={created_at} /> },
        ]}
        empty={
          <Empty icon={FlaskConical} title="No eval has run">
            Write cases in <code>evals/golden/</code>, or open a run and make a case of it.
          </Empty>
        }
      />
    </Section>
  );
}
