import { Dialog } from "@base-ui/react/dialog";
import { Webhook } from "lucide-react";
import { Link } from "wouter";
import { useAll, useApi, usePages } from "../../api/hooks.ts";
import { useSession } from "../../api/session.ts";
import { queryString, useUrlState } from "../../api/url-state.ts";
import { Badge, Status } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { Code, CopyButton } from "../../ui/code.tsx";
import { Popup } from "../../ui/form.tsx";
import { dateTime } from "../../ui/format.ts";
import { agentPath, filePath, RunLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { DescriptionList, Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { toast } from "../../ui/toast.tsx";
import type { TabProps } from "./tab-props.ts";

export default function Webhooks({ agent: { name: agent } }: TabProps) {
  const { url } = useSession();
  const [{ delivery }, change] = useUrlState();
  const params = { agent };
  return (
    <>
      <Section title="Webhooks">
        <ListTable
          from={useAll("GET /v1/agents/{agent}/webhooks", { params })}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Webhook",
              kind: "wrap",
              cell: ({ name, path }) => (
                <>
                  <strong>{name}</strong>
                  <div className="muted">
                    <code>{url + path}</code>
                  </div>
                </>
              ),
            },
            { title: "Scheme", wide: true, cell: ({ scheme }) => scheme },
            {
              title: "Secret",
              cell: ({ secret, ready }) => (
                <Badge tone={ready ? "good" : "bad"}>{ready ? secret : `Set ${secret}`}</Badge>
              ),
            },
            {
              title: "Copy",
              kind: "actions",
              cell: ({ path }) => <CopyButton text={url + path} label="Copy the address" />,
            },
          ]}
          empty={
            <Empty icon={Webhook} title="It has no webhooks">
              Add one under <code>webhooks</code> in <Link href={filePath(agent, "agent.yaml")}>agent.yaml</Link>.
            </Empty>
          }
        />
      </Section>
      <Section title="Deliveries">
        <ListTable
          from={usePages("GET /v1/agents/{agent}/deliveries", { params, query: { limit: 25 } })}
          keyOf={({ id }) => id}
          columns={[
            { title: "Outcome", cell: ({ outcome }) => <Status value={outcome} /> },
            {
              title: "From",
              kind: "main",
              cell: ({ id, source, reason }) => (
                <Link href={agentPath(agent, "webhooks") + queryString({ delivery: id })} className="row-link">
                  {source} <span className="muted">{reason}</span>
                </Link>
              ),
            },
            { title: "Run", wide: true, cell: ({ run_id }) => <RunLink id={run_id} /> },
            { title: "Received", kind: "end", cell: ({ received_at }) => <RelativeTime at={received_at} /> },
          ]}
          empty={
            <Empty title="Nothing has been delivered">
              Webhook events and email appear here, with their outcomes. <code>holdfast webhook</code> sends a sample.
            </Empty>
          }
        />
      </Section>
      <Dialog.Root open={delivery !== undefined} onOpenChange={() => change({ delivery: null })}>
        <Popup title="Delivery">{delivery && <Delivery agent={agent} id={delivery} />}</Popup>
      </Dialog.Root>
    </>
  );
}

function Delivery(params: { agent: string; id: string }) {
  const result = useApi("GET /v1/agents/{agent}/deliveries/{id}", { params });
  return (
    <>
      <Loaded from={result}>
        {({ outcome, source, reason, run_id, verified, received_at, headers, body }) => (
          <>
            <DescriptionList
              of={{
                Outcome: <Status value={outcome} />,
                From: `${source}${verified ? "" : " (not verified)"}`,
                Received: dateTime(received_at),
                Run: run_id && <RunLink id={run_id} />,
                Reason: reason,
              }}
            />
            {body !== null && <Code label="Body" value={body} />}
            <Code label="Headers" value={headers} />
          </>
        )}
      </Loaded>
      <div className="row end">
        <Dialog.Close className="button plain">Close</Dialog.Close>
        {result.data?.replayable && (
          <ActionButton
            need="run"
            variant="primary"
            act={(client) => client.request("POST /v1/agents/{agent}/deliveries/{id}/replay", { params })}
            onDone={({ reason }) => toast(reason ?? "Replayed: a run has started")}
          >
            Replay
          </ActionButton>
        )}
      </div>
    </>
  );
}
