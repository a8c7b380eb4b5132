import { Paperclip } from "lucide-react";
import { useEffect } from "react";
import type { Run } from "../../../../src/contract/runs.ts";
import { useApi } from "../../api/hooks.ts";
import { useRunEvents } from "../../api/run-events.ts";
import type { EntryProps } from "../../timeline/entry.tsx";
import { collectModelCall } from "../../timeline/events.ts";
import { ENTRIES, type Entries, Timeline } from "../../timeline/timeline.tsx";
import { Status } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { download } from "../../ui/download.ts";
import { RunLink } from "../../ui/links.tsx";
import { Callout, ErrorCallout, Loading } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Cost } from "../../ui/money.tsx";

function AssistantMessage({ data, later }: EntryProps<"model.started">) {
  const { text, end } = collectModelCall(data, later);
  if (!text || end?.event === "model.discarded") return null;
  return (
    <li className="spoken">
      <Markdown text={text} />
    </li>
  );
}

const SteeringMessage = ({ data }: EntryProps<"run.steered">) => (
  <li className="spoken stack">
    <p className="said plain-text">{data.input}</p>
  </li>
);

/** The timeline's entries, with the model's text instead of its calls. */
const IN_CONVERSATION: Entries = {
  ...ENTRIES,
  "model.started": AssistantMessage,
  "run.steered": SteeringMessage,
  "run.ended": undefined,
};

interface Props {
  id: string;
  input: string;
  /** Queued behind another run in its session. Its stream is not opened yet, as browsers limit connections per host. */
  isQueued: boolean;
  onRead(run: Run): void;
}

export function Turn({ id, input, isQueued, onRead }: Props) {
  const { data: run, error, refetch } = useApi("GET /v1/runs/{id}", { params: { id } });
  useEffect(() => run && onRead(run), [run, onRead]);
  return (
    <article className="stack">
      <p className="said plain-text">{input}</p>
      {run?.attachments && <Attachments run={run} />}
      {error ? <ErrorCallout error={error} retry={refetch} /> : !run && <Loading />}
      {run && !isQueued && <Replies run={run} />}
      {run?.error && run.status !== "cancelled" && <Callout tone="bad">{run.error.message}</Callout>}
      {run && (
        <div className="row hint">
          {run.status !== "succeeded" && <Status value={run.status} />}
          <Cost usd={run.cost_usd} estimated={run.cost_estimated} />
          <RunLink id={id} />
        </div>
      )}
    </article>
  );
}

function Attachments({ run: { id, attachments = [] } }: { run: Run }) {
  return (
    <div className="row end">
      {[...attachments.entries()].map(([position, { media_type }]) => {
        const name = `attachment-${position + 1}.${media_type.split("/")[1]}`;
        const params = { id, position: String(position) };
        return (
          <ActionButton
            key={position}
            need="read"
            act={async (client) =>
              download(await client.raw("GET /v1/runs/{id}/attachments/{position}", { params }), name)
            }
          >
            <Paperclip /> {name}
          </ActionButton>
        );
      })}
    </div>
  );
}

function Replies({ run }: { run: Run }) {
  const { data, error, refetch } = useRunEvents(run.id);
  if (error) return <ErrorCallout error={error} retry={refetch} />;
  if (!data) return run.status !== "queued" && <Loading />;
  return <Timeline run={run} events={data} entries={IN_CONVERSATION} className="replies" />;
}
