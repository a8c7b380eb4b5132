import { useParams } from "wouter";
import type { Team, TeamMember } from "../../../../src/contract/teams.ts";
import { useApi } from "../../api/hooks.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Badge } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { dollars, humanize, plural } from "../../ui/format.ts";
import { AgentLink, RunLink } from "../../ui/links.tsx";
import { Callout, Loaded } from "../../ui/loaded.tsx";
import { Page, Section } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { ChainRuns, Chains } from "./chains.tsx";
import { ChannelLog } from "./channel-log.tsx";
import { Graph, TONES } from "./graph.tsx";

export default function TeamPage() {
  const { team: name = "" } = useParams();
  const [{ chain }] = useUrlState();
  const team = useApi("GET /v1/teams/{team}", { params: { team: name } });
  const badge = team.data && <Badge>Version {team.data.version}</Badge>;
  return (
    <Page
      title={name}
      parent={{ title: "Teams", href: "/teams" }}
      badge={badge}
      description={team.data && limitsOf(team.data)}
    >
      <Loaded from={team}>
        {(data) => (
          <>
            {data.warnings.length > 0 && <Callout>{data.warnings.join(" ")}</Callout>}
            {chain ? <ChainRuns team={name} id={chain} /> : <Graph team={data} />}
            <Section title="Members">
              <Table rows={data.members} columns={columnsOf(data)} keyOf={({ name }) => name} empty="No members." />
            </Section>
            <ChannelLog team={data} />
            <Chains team={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const limitsOf = ({ max_hops, max_runs, per_chain_usd }: Team) =>
  `A chain stops at ${plural(max_hops, "hop")}, ${plural(max_runs, "run")} or ${dollars(per_chain_usd)}.`;

const columnsOf = (team: Team): Column<TeamMember>[] => [
  {
    title: "Member",
    kind: "wrap",
    cell: ({ name, agent, made_by, privileged, problem }) => (
      <span className="row">
        {made_by && `${name}, ${made_by}'s worker from`} <AgentLink name={agent} />
        {name === team.root && <Badge>Root</Badge>}
        {privileged && <Badge>Privileged</Badge>}
        {problem}
      </span>
    ),
  },
  { title: "State", cell: ({ state }) => <Badge tone={TONES[state]}>{humanize(state)}</Badge> },
  { title: "Run", wide: true, cell: ({ run_id }) => <RunLink id={run_id} /> },
  { title: "Waiting", kind: "end", cell: ({ waiting }) => waiting },
  {
    title: "Actions",
    kind: "actions",
    cell({ name: member, state }) {
      const action = state === "stopped" ? "start_member" : "stop_member";
      const params = { team: team.name };
      return (
        <ActionButton
          need="write"
          act={(client) =>
            client.request("POST /v1/teams/{team}/changes", { params, body: { changes: [{ action, member }] } })
          }
        >
          {state === "stopped" ? "Start" : "Stop"} <span className="unseen">{member}</span>
        </ActionButton>
      );
    },
  },
];
