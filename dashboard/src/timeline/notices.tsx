import {
  ClipboardCheck,
  Flag,
  FoldVertical,
  Hourglass,
  MessageSquare,
  RotateCcw,
  TriangleAlert,
  Webhook,
} from "lucide-react";
import { toneOf } from "../ui/badge.tsx";
import { count, humanize } from "../ui/format.ts";
import { Cost } from "../ui/money.tsx";
import { Entry, type EntryProps } from "./entry.tsx";

export function WaitEntry({ data, later }: EntryProps<"run.waiting">) {
  // Approvals and children have entries of their own.
  if (data.reason === "approval" || data.reason === "children") return null;
  const end = later.find((next) => next.event === "run.resumed" || next.event === "run.waiting");
  return (
    <Entry icon={Hourglass} tone="warn" title="Waiting" detail={data.message} from={data.at} to={end?.data.at ?? null}>
      <p className="plain-text">{data.message}</p>
    </Entry>
  );
}

export function HookEntry({ data: { hook, action, reason, changed, at } }: EntryProps<"hook.ran">) {
  const detail = [action, reason, changed.length > 0 && `changed ${changed.join(", ")}`].filter(Boolean).join(" · ");
  return <Entry icon={Webhook} tone={action === "allow" ? "neutral" : "warn"} title={hook} detail={detail} from={at} />;
}

export function ReviewEntry({ data: { approved, gaps, at } }: EntryProps<"review.ended">) {
  const detail = approved ? "passed" : gaps.join(" ");
  return (
    <Entry icon={ClipboardCheck} tone={approved ? "good" : "warn"} title="Review" detail={detail} from={at}>
      {!approved && <p className="plain-text">{gaps.join("\n")}</p>}
    </Entry>
  );
}

export function SteeringEntry({ data: { input, at } }: EntryProps<"run.steered">) {
  return (
    <Entry icon={MessageSquare} title="Message" detail={input} from={at}>
      <p className="plain-text">{input}</p>
    </Entry>
  );
}

export function CompactionEntry({ data: { method, tokens_before, tokens_after, at } }: EntryProps<"compacted">) {
  const detail = `${method}, from about ${count(tokens_before)} tokens to ${count(tokens_after)}`;
  return (
    <Entry
      icon={FoldVertical}
      tone={method === "dropped" ? "warn" : "neutral"}
      title="History"
      detail={detail}
      from={at}
    />
  );
}

export function InterruptionEntry({ data: { reason, at } }: EntryProps<"run.interrupted">) {
  return <Entry icon={RotateCcw} tone="warn" title="Interrupted" detail={reason} from={at} />;
}

export function WarningEntry({ data: { message, at } }: Pick<EntryProps<"run.warning" | "run.pruned">, "data">) {
  return (
    <Entry icon={TriangleAlert} tone="warn" title="Warning" detail={message} from={at}>
      <p className="plain-text">{message}</p>
    </Entry>
  );
}

export function EndEntry({ data, run }: EntryProps<"run.ended">) {
  return (
    <Entry
      icon={Flag}
      tone={toneOf(data.status)}
      title={humanize(data.status)}
      detail={data.error?.code ?? "total"}
      from={data.created_at}
      to={data.ended_at}
      cost={<Cost usd={run.cost_usd} estimated={run.cost_estimated} />}
    />
  );
}
