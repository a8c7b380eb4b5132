import { ChevronRight, type LucideIcon } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";
import type { EventData, RunEvent } from "../../../src/contract/events.ts";
import type { Run } from "../../../src/contract/runs.ts";
import { useNow } from "../api/clock.ts";
import type { Tone } from "../ui/badge.tsx";
import { dateTime, duration } from "../ui/format.ts";

export interface EntryProps<Name extends keyof EventData> {
  /** The data of the event that starts this entry. */
  data: EventData[Name];
  /** The later events, which include the entry's end. */
  later: RunEvent[];
  run: Run;
}

/** The run's start and end, to which every entry's bar is scaled. */
export const TimeScale = createContext<{ from: string; to: string | null }>({ from: "", to: null });

interface Props {
  icon: LucideIcon;
  tone?: Tone;
  title: ReactNode;
  detail?: ReactNode;
  from: string;
  /** Omitted for an instant; null while in progress. */
  to?: string | null;
  cost?: ReactNode;
  /** Shown when the entry is opened. */
  children?: ReactNode;
  startsOpen?: boolean;
}

/** One line of the timeline. */
export function Entry({ icon: Icon, tone = "neutral", title, detail, from, to, cost, children, startsOpen }: Props) {
  const [isOpen, setOpen] = useState(startsOpen ?? false);
  const line = (
    <>
      <span className={`emblem ${tone}`}>
        <Icon />
      </span>
      <span className="cut">
        <strong>{title}</strong> <span className="muted">{detail}</span>
      </span>
      <DurationBar from={from} to={to} tone={tone} />
      <span className="figure">{cost}</span>
    </>
  );
  if (!children) return <li className="line">{line}</li>;
  return (
    <li>
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="line">
          {line}
          <ChevronRight />
        </summary>
        {isOpen && <div className="stack inside">{children}</div>}
      </details>
    </li>
  );
}

function DurationBar({ from, to, tone }: { from: string; to: string | null | undefined; tone: Tone }) {
  const scale = use(TimeScale);
  const [first, now] = [Date.parse(scale.from), useNow()];
  const last = scale.to ? Date.parse(scale.to) : now;
  const start = Date.parse(from);
  const end = to === undefined ? start : to === null ? last : Date.parse(to);
  const percent = (ms: number) => `${Math.min(100, Math.max(0, (100 * ms) / (last - first || 1)))}%`;
  return (
    <>
      <span className={`track wide ${tone}`} title={dateTime(from)}>
        <span style={{ left: `min(${percent(start - first)}, 100% - 3px)`, width: percent(end - start) }} />
      </span>
      <span className="figure muted">{to !== undefined && duration(end - start)}</span>
    </>
  );
}
