import { CalendarClock, Pause, Play } from "lucide-react";
import { Link, useLocation } from "wouter";
import type { Schedule } from "../../../../src/contract/schedules.ts";
import { useAll, useApi } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { filePath, RunLink, runPath } from "../../ui/links.tsx";
import { Callout, Empty, Loaded } from "../../ui/loaded.tsx";
import { DescriptionList, Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import type { TabProps } from "./tab-props.ts";

const SLOT_FORMAT = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;

export default function Schedules({ agent: { name: agent } }: TabProps) {
  return (
    <>
      <Loaded from={useAll("GET /v1/agents/{agent}/schedules", { params: { agent } })}>
        {(schedules) =>
          schedules.length > 0 ? (
            schedules.map((schedule) => <ScheduleCard key={schedule.name} schedule={schedule} />)
          ) : (
            <div className="card">
              <Empty icon={CalendarClock} title="It has no schedules">
                Add one under <code>schedules</code> in <Link href={filePath(agent, "agent.yaml")}>agent.yaml</Link>.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <Timers agent={agent} />
    </>
  );
}

function ScheduleCard({ schedule }: { schedule: Schedule }) {
  const { agent, name, health, problem, paused, cron, every, at, timezone, next_at, last_success_at } = schedule;
  const params = { agent, name };
  const [, navigate] = useLocation();
  const times = useApi("GET /v1/agents/{agent}/schedules/{name}/preview", { params, query: { count: 3 } }).data?.items;
  const slots = useApi("GET /v1/agents/{agent}/schedules/{name}/slots", { params, query: { limit: 5 } }).data?.items;
  const local = (time: string) => new Date(time).toLocaleString(undefined, { ...SLOT_FORMAT, timeZone: timezone });

  return (
    <article className="card padded stack" aria-label={name}>
      <div className="row">
        <div className="row grow">
          <h2>{name}</h2>
          <Status value={health} />
          {paused && <Status value="paused" />}
        </div>
        <ActionButton
          need="write"
          act={(client) =>
            client.request(`POST /v1/agents/{agent}/schedules/{name}/${paused ? "resume" : "pause"}`, { params })
          }
        >
          {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"}
        </ActionButton>
        <ActionButton
          need="run"
          act={(client) =>
            client.request("POST /v1/agents/{agent}/schedules/{name}/run", { params, body: { wait_s: 0 } })
          }
          onDone={({ id }) => navigate(runPath(id))}
        >
          Run now
        </ActionButton>
      </div>
      {problem && <Callout tone="bad">{problem}</Callout>}
      <DescriptionList
        of={{
          When: <code>{cron ?? (every ? `every ${every}` : at)}</code>,
          "Time zone": timezone,
          "Last success": last_success_at ? <RelativeTime at={last_success_at} /> : "None yet",
          Next: next_at && <RelativeTime at={next_at} />,
          "Next times": next_at && times?.map((time) => <div key={time}>{local(time)}</div>),
        }}
      />
      {slots && slots.length > 0 && (
        <Table
          rows={slots}
          keyOf={(slot) => `${slot.at} ${slot.run_id}`}
          columns={[
            { title: "Result", cell: (slot) => <Status value={slot.run_status ?? slot.outcome} /> },
            {
              title: "Slot",
              kind: "wrap",
              cell: (slot) => (
                <>
                  {local(slot.at)}{" "}
                  <span className="muted">{slot.reason ?? (slot.outcome === "manual" && "manual")}</span>
                </>
              ),
            },
            { title: "Run", kind: "actions", cell: (slot) => <RunLink id={slot.run_id} /> },
          ]}
          empty={null}
        />
      )}
    </article>
  );
}

function Timers({ agent }: { agent: string }) {
  const timers = useAll("GET /v1/agents/{agent}/timers", { params: { agent } }).data;
  if (!timers?.length) return null;
  return (
    <Section title="Timers" description="Runs that the agent has set for itself.">
      <Table
        rows={timers}
        keyOf={({ id }) => id}
        columns={[
          { title: "Due", cell: ({ at }) => <RelativeTime at={at} /> },
          { title: "Input", kind: "wrap", cell: ({ input }) => input },
          { title: "Set by", wide: true, cell: ({ set_by_run_id }) => <RunLink id={set_by_run_id} /> },
          {
            title: "Actions",
            kind: "actions",
            cell: ({ id }) => (
              <ActionButton
                need="run"
                act={(client) => client.request("DELETE /v1/agents/{agent}/timers/{id}", { params: { agent, id } })}
              >
                Cancel
              </ActionButton>
            ),
          },
        ]}
        empty={null}
      />
    </Section>
  );
}
