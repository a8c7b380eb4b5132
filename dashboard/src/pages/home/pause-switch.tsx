import { Switch } from "@base-ui/react/switch";
import { useAction } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { toastError } from "../../ui/toast.tsx";

export function PauseSwitch({ paused }: { paused: boolean }) {
  const change = useAction((client, pause: boolean) => client.request(pause ? "POST /v1/pause" : "POST /v1/resume"));
  if (!useCan("admin")) return null;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the switch renders an input
    <label className="row">
      Pause all agents
      <Switch.Root
        className="switch"
        checked={paused}
        onCheckedChange={(pause) => change.mutate(pause, { onError: toastError })}
      >
        <Switch.Thumb />
      </Switch.Root>
    </label>
  );
}
