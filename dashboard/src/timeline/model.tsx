import { useQuery } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useSession } from "../api/session.ts";
import { Code } from "../ui/code.tsx";
import { dollars, tokens } from "../ui/format.ts";
import { Callout, Loaded } from "../ui/loaded.tsx";
import { Cost } from "../ui/money.tsx";
import { Entry, type EntryProps } from "./entry.tsx";
import { collectModelCall } from "./events.ts";

export function ModelEntry({ data, later, run }: EntryProps<"model.started">) {
  const { text, thinking, end } = collectModelCall(data, later);
  const failure = end?.event === "model.discarded" ? end.data.reason : undefined;
  const answer = text || (data.slot === undefined ? undefined : run.results?.[data.slot]?.output);
  return (
    <Entry
      icon={Sparkles}
      tone={failure ? "bad" : end ? "accent" : "busy"}
      title={data.slot === undefined ? "Model" : `Helper ${data.slot + 1}`}
      detail={failure ?? (answer?.slice(0, 200) || data.model)}
      from={data.at}
      to={end?.data.at ?? null}
      cost={end ? <Cost usd={end.data.cost_usd} estimated={end.data.cost_estimated} /> : "held"}
    >
      <p className="hint">
        {data.model} · {end && `${tokens(end.data.usage)} · `}
        {end?.event === "model.ended" && `stopped for ${end.data.stop_reason} · `}
        {dollars(data.held_usd)} held for its worst case
      </p>
      {failure && <Callout tone="warn">This answer was discarded: {failure}</Callout>}
      {thinking && <Code label="Thinking" value={thinking} />}
      {answer && <Code label="Answer" value={answer} />}
      <Request runId={run.id} callId={data.call_id} />
    </Entry>
  );
}

/** Each request contains the whole conversation, so requests are fetched only on demand, and only up to this one. */
function Request({ runId, callId }: { runId: string; callId: string }) {
  const { client } = useSession();
  const request = useQuery({
    queryKey: ["request", runId, callId],
    staleTime: "static",
    refetchInterval: false,
    async queryFn() {
      const calls = client.items("GET /v1/runs/{id}/calls", { params: { id: runId }, query: { limit: 10 } });
      for await (const call of calls) if (call.id === callId && !call.request_pruned) return call.request;
      throw new Error("This call's request is no longer kept.");
    },
  });
  return <Loaded from={request}>{(body) => <Code label="Request, as it was sent" value={body} />}</Loaded>;
}
