import { Drama, Plus } from "lucide-react";
import { useState } from "react";
import type { RemoteCall, RemoteMessage, RemoteRequest } from "../../../src/contract/remote.ts";
import { usePages } from "../api/hooks.ts";
import { useCan } from "../api/session.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Field, Form, parseJsonField, renderOptions, type Values } from "../ui/form.tsx";
import { RunLink } from "../ui/links.tsx";
import { Callout, Empty, Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { LoadMore } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { useSelectedAgent } from "./selected-agent.tsx";

export default function Remote() {
  const { select, show } = useSelectedAgent();
  return (
    <Page title="Remote" actions={select}>
      {show((agent) => (
        <Pending key={agent} agent={agent} />
      ))}
    </Page>
  );
}

function Pending({ agent }: { agent: string }) {
  const calls = usePages("GET /v1/agents/{agent}/remote-calls", { params: { agent }, query: { limit: 10 } });
  return (
    <>
      <Loaded from={calls}>
        {(items) =>
          items.length > 0 ? (
            items.map((call) => <CallCard key={call.id} call={call} />)
          ) : (
            <div className="card">
              <Empty icon={Drama} title={`No call of ${agent} waits for a reply`}>
                Give it <code>model: remote/me</code>. Each request to its model then waits here, and you answer it.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <LoadMore of={calls} />
    </>
  );
}

function CallCard({ call }: { call: RemoteCall }) {
  const { system, messages, model } = call.request;
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const shown = messages.map((message, position) => ({ message, position }));
  const list = (some: typeof shown) => some.map(({ message, position }) => <Message key={position} {...message} />);
  return (
    <article className="card padded stack" aria-label={`Call to remote/${model}`}>
      <div className="row">
        <strong>remote/{model}</strong>
        <RunLink id={call.run_id} />
        <span className="muted">
          <RelativeTime at={call.created_at} />
        </span>
      </div>
      <details>
        <summary>The prompt{lastReply > 0 && " and earlier messages"}</summary>
        <div className="stack">
          <Code label="System" value={system} />
          {list(shown.slice(0, Math.max(lastReply, 0)))}
        </div>
      </details>
      {list(shown.slice(Math.max(lastReply, 0)))}
      {useCan("runner") ? <Reply call={call} /> : <Callout>Replying needs a token with the scope runner.</Callout>}
    </article>
  );
}

function Message(message: RemoteMessage) {
  switch (message.role) {
    case "user": {
      const attached = message.attachments?.map(({ media_type }) => `, with ${media_type}`).join("") ?? "";
      return <Code label={`User${attached}`} value={message.text} />;
    }
    case "tool":
      return <Code label={message.is_error ? "Tool error" : "Tool result"} value={message.text} />;
    case "assistant": {
      const calls = message.tool_calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`);
      return <Code label="Model" value={[message.text, ...calls].join("\n").trim()} />;
    }
  }
}

function Reply({ call: { id, request } }: { call: RemoteCall }) {
  const [callKeys, setCallKeys] = useState<number[]>([]);
  const bodyOf = (values: Values) => ({
    text: values.exact("text") || undefined,
    tool_calls: callKeys.map((callKey) => ({
      name: values.text(`tool${callKey}`),
      input: parseJsonField(values, `input${callKey}`),
    })),
  });
  return (
    <Form
      submit="Reply"
      done="Replied"
      act={async (client, values) =>
        client.request("POST /v1/remote-calls/{id}", { params: { id }, body: bodyOf(values) })
      }
      otherButton={
        request.tools.length > 0 && (
          <Button onClick={() => setCallKeys([...callKeys, (callKeys.at(-1) ?? 0) + 1])}>
            <Plus /> Call a tool
          </Button>
        )
      }
    >
      <Field label="Your answer" name="text" required={callKeys.length === 0} control={<textarea rows={3} />} />
      {callKeys.map((callKey) => (
        <ToolCall
          key={callKey}
          callKey={callKey}
          tools={request.tools}
          remove={() => setCallKeys(callKeys.filter((other) => other !== callKey))}
        />
      ))}
    </Form>
  );
}

function ToolCall({ callKey, tools, remove }: { callKey: number; tools: RemoteRequest["tools"]; remove(): void }) {
  const [name, setName] = useState(tools[0]?.name);
  const tool = tools.find((offered) => offered.name === name);
  return (
    <div className="stack">
      <Field
        label="Tool"
        name={`tool${callKey}`}
        hint={tool?.description}
        onChange={({ target }) => setName(target.value)}
        control={<select>{renderOptions(tools.map((offered) => offered.name))}</select>}
      />
      <Field label="Input, as JSON" name={`input${callKey}`} placeholder="{}" control={<textarea rows={2} />} />
      <details>
        <summary>Its schema</summary>
        <Code label="Schema" value={tool?.input_schema} />
      </details>
      <div className="row">
        <Button variant="quiet" onClick={remove}>
          Remove this call
        </Button>
      </div>
    </div>
  );
}
