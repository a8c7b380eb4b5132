import { Square } from "lucide-react";
import { ActionButton } from "../../ui/button.tsx";

export function Cancel({ id, label }: { id: string; label: string }) {
  return (
    <ActionButton need="run" act={(client) => client.request("POST /v1/runs/{id}/cancel", { params: { id } })}>
      <Square /> {label}
    </ActionButton>
  );
}
