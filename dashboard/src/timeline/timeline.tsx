import { type ComponentType, type ReactNode, useState } from "react";
import type { EventData, RunEvent } from "../../../src/contract/events.ts";
import type { Run } from "../../../src/contract/runs.ts";
import { Button } from "../ui/button.tsx";
import { count } from "../ui/format.ts";
import { ApprovalEntry } from "./approval.tsx";
import { ChildEntry } from "./child.tsx";
import { type EntryProps, TimeScale } from "./entry.tsx";
import { normalizeToolStarts } from "./events.ts";
import { ModelEntry } from "./model.tsx";
import {
  CompactionEntry,
  EndEntry,
  HookEntry,
  InterruptionEntry,
  ReviewEntry,
  SteeringEntry,
  WaitEntry,
  WarningEntry,
} from "./notices.tsx";
import { ToolEntry } from "./tool.tsx";

export type Entries = { [Name in keyof EventData]?: ComponentType<EntryProps<Name>> };

/** Keyed by the event that starts each entry. Other events have no row. */
export const ENTRIES: Entries = {
  "model.started": ModelEntry,
  "tool.started": ToolEntry,
  "approval.requested": ApprovalEntry,
  "child.started": ChildEntry,
  "run.waiting": WaitEntry,
  "hook.ran": HookEntry,
  "review.ended": ReviewEntry,
  "run.steered": SteeringEntry,
  compacted: CompactionEntry,
  "run.interrupted": InterruptionEntry,
  "run.warning": WarningEntry,
  "run.pruned": WarningEntry,
  "run.ended": EndEntry,
};

/** A batch can have a thousand calls. */
const PAGE_SIZE = 200;

function renderEntry<Name extends keyof EventData>(
  entries: Entries,
  name: Name,
  props: EntryProps<Name>,
  key: number,
): ReactNode {
  const Component: ComponentType<EntryProps<Name>> | undefined = entries[name];
  return Component && <Component key={key} {...props} />;
}

interface Props {
  run: Run;
  events: RunEvent[];
  entries?: Entries;
  className?: string;
}

export function Timeline({ run, events: rawEvents, entries = ENTRIES, className = "card timeline" }: Props) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const events = normalizeToolStarts(rawEvents);
  const startEvents = [...events.entries()].filter(([, { event }]) => event in entries);
  return (
    <TimeScale value={{ from: run.created_at, to: run.ended_at }}>
      <ol className={className}>
        {startEvents
          .slice(0, limit)
          .map(([index, { id, event, data }]) =>
            renderEntry(entries, event, { data, run, later: events.slice(index + 1) }, id),
          )}
      </ol>
      {startEvents.length > limit && (
        <Button onClick={() => setLimit(limit + PAGE_SIZE)}>
          Show more ({count(startEvents.length - limit)} left)
        </Button>
      )}
    </TimeScale>
  );
}
