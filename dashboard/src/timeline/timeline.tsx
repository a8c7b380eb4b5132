import { type ComponentType, type ReactNode, useState } from "react";
import type { EventData, RunEvent } from "../../../src/contract/events.ts";
import type { Run } from "../../../src/contract/runs.ts";
import { Button } from "../ui/button.tsx";
import { count } from "../ui/format.ts";
import { ApprovalEntry } from "./approval.tsx";
import { ChildEntry } from "./child.tsx";
import { type EntryProps, Scale } from "./entry.tsx";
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
import { withOneStartACall } from "./reading.ts";
import { ToolEntry } from "./tool.tsx";

export type Entries = { [Name in keyof EventData]?: ComponentType<EntryProps<Name>> };

/** By the event that opens each. Any other event has no line of its own. */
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
const AT_A_TIME = 200;

function draw<Name extends keyof EventData>(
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

export function Timeline({ run, events: given, entries = ENTRIES, className = "card timeline" }: Props) {
  const [limit, setLimit] = useState(AT_A_TIME);
  const events = withOneStartACall(given);
  const openers = [...events.entries()].filter(([, { event }]) => event in entries);
  return (
    <Scale value={{ from: run.created_at, to: run.ended_at }}>
      <ol className={className}>
        {openers
          .slice(0, limit)
          .map(([index, { id, event, data }]) =>
            draw(entries, event, { data, run, later: events.slice(index + 1) }, id),
          )}
      </ol>
      {openers.length > limit && (
        <Button onClick={() => setLimit(limit + AT_A_TIME)}>Show more ({count(openers.length - limit)} left)</Button>
      )}
    </Scale>
  );
}
