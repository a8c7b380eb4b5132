import { CircleCheck } from "lucide-react";
import type { Finding } from "../../../../src/contract/doctor.ts";
import { Status } from "../../ui/badge.tsx";
import { AgentLink } from "../../ui/links.tsx";
import { Empty, Message } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";

function FindingsTable({ items, named }: { items: Finding[]; named: boolean }) {
  return (
    <Table
      rows={items.map((finding, position) => ({ ...finding, position }))}
      keyOf={({ position }) => String(position)}
      columns={[
        { title: "Result", cell: ({ status }) => <Status value={status} /> },
        {
          title: "Finding",
          kind: "wrap",
          cell: ({ agent, check, message, remedy }) => (
            <>
              <div>
                {named && <>{agent === null ? "The deployment" : <AgentLink name={agent} />} · </>}
                <strong>{check}</strong>
              </div>
              <div>
                <Message text={message} />
              </div>
              {remedy && (
                <div className="muted">
                  <Message text={remedy} />
                </div>
              )}
            </>
          ),
        },
      ]}
      empty={
        <Empty icon={CircleCheck} title="Nothing to fix">
          Every check has passed.
        </Empty>
      }
    />
  );
}

/** `named` says whose each finding is. */
export function Findings({ items, named = false }: { items: Finding[]; named?: boolean }) {
  const those = (wanted: Finding["status"]) => items.filter(({ status }) => status === wanted);
  const passed = those("pass").filter(({ agent }) => !named || agent === null);
  return (
    <>
      <Section title="To fix">
        <FindingsTable items={[...those("fail"), ...those("warn")]} named={named} />
      </Section>
      {passed.length > 0 && (
        <Section title={named ? "Passed by the deployment" : "Passed"}>
          <FindingsTable items={passed} named={false} />
        </Section>
      )}
    </>
  );
}
