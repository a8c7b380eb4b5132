import { ShieldQuestion } from "lucide-react";
import { ApprovalCard } from "../pages/approvals/approval-card.tsx";
import { toneOf } from "../ui/badge.tsx";
import { Entry, type EntryProps } from "./entry.tsx";
import { findEvent } from "./events.ts";

export function ApprovalEntry({ data, later }: EntryProps<"approval.requested">) {
  const decided = findEvent(later, "approval.decided", ({ id }) => id === data.id);
  const approval = decided ?? (findEvent(later, "run.ended") ? { ...data, status: "void" as const } : data);
  const { kind, tool, status, decided_by, created_at, decided_at } = approval;
  return (
    <Entry
      icon={ShieldQuestion}
      tone={toneOf(status)}
      title={kind === "question" ? "Question" : "Approval"}
      detail={`${tool}: ${status}${decided_by ? ` by ${decided_by}` : ""}`}
      from={created_at}
      to={decided_at}
      startsOpen={status === "pending"}
    >
      <ApprovalCard approval={approval} inRun />
    </Entry>
  );
}
