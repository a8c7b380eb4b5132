import { GitBranch } from "lucide-react";
import { useApi } from "../api/hooks.ts";
import { toneOf } from "../ui/badge.tsx";
import { RunLink } from "../ui/links.tsx";
import { Cost } from "../ui/money.tsx";
import { Entry, type EntryProps } from "./entry.tsx";

export function ChildEntry({ data, run }: EntryProps<"child.started">) {
  // A restricted token may be unable to read the child run, but the parent still has its status.
  const child = useApi("GET /v1/runs/{id}", { params: { id: data.id } }).data;
  const summary = child ?? run.children.find(({ id }) => id === data.id);
  return (
    <Entry
      icon={GitBranch}
      tone={toneOf(summary?.status ?? "running")}
      title={<RunLink id={data.id}>{data.agent}</RunLink>}
      detail={`${data.trigger}, ${summary?.status ?? "starting"}${child ? `: ${child.input.slice(0, 200)}` : ""}`}
      from={data.at}
      to={child?.ended_at}
      cost={summary && <Cost usd={summary.cost_usd} estimated={child?.cost_estimated} />}
    />
  );
}
