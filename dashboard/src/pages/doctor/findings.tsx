import { CircleCheck } from "lucide-react";
import type { Finding } from "../../../../src/contract/doctor.ts";
import { Status } from "../../ui/badge.tsx";
import { AgentLink } from "../../ui/links.tsx";
import { Empty, Message } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";

function FindingsTable({ items, showAgent }: { items: Finding[]; showAgent: boolean }) {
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
                {showAgent && <>{agent === null ? "The deployment" : <AgentLink name={agent} />} · </>}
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

/** With `showAgent`, each finding names its agent. */
export function Findings({ items, showAgent = false }: { items: Finding[]; showAgent?: boolean }) {
  const withStatus = (wanted: Finding["status"]) => items.filter(({ status }) => status === wanted);
  const passed = withStatus("pass").filter(({ agent }) => !showAgent || agent === null);
  return (
    <>
      <Section title="To fix">
        <FindingsTable items={[...withStatus("fail"), ...withStatus("warn")]} showAgent={showAgent} />
      </Section>
      {passed.length > 0 && (
        <Section title={showAgent ? "Passed by the deployment" : "Passed"}>
          <FindingsTable items={passed} showAgent={false} />
        </Section>
      )}
    </>
  );
}
