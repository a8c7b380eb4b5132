import { Wrench } from "lucide-react";
import { summarizeInput } from "../pages/approvals/format.ts";
import { toneOf } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { Entry, type EntryProps } from "./entry.tsx";
import { findEvent } from "./events.ts";

export function ToolEntry({ data, later, run }: EntryProps<"tool.started">) {
  const end = findEvent(later, "tool.ended", ({ id }) => id === data.id);
  const input = data.input ?? run.tool_calls.find(({ id }) => id === data.id)?.input;
  const hasFailed = end && end.status !== "ok";
  return (
    <Entry
      icon={Wrench}
      tone={!end ? "busy" : end.status === "unknown" ? "warn" : toneOf(end.status)}
      title={data.name}
      detail={hasFailed ? end.output.slice(0, 200) : summarizeInput(input)}
      from={data.at}
      to={end?.at ?? null}
    >
      <Code label="Input" value={input} />
      {end && <Code label={hasFailed ? `Result: ${end.status}` : "Result"} value={end.output} />}
    </Entry>
  );
}
