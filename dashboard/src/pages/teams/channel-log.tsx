import { MessagesSquare, Send } from "lucide-react";
import { Link } from "wouter";
import type { ChannelMessage, Team } from "../../../../src/contract/teams.ts";
import { usePages } from "../../api/hooks.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog, renderOptions } from "../../ui/form.tsx";
import { humanize } from "../../ui/format.ts";
import { chainPath, RunLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { LoadMore } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";

export function ChannelLog({ team }: { team: Team }) {
  const [{ channel = team.channels[0]?.name }, change] = useUrlState();
  if (channel === undefined) return null;
  const params = { team: team.name, channel };
  const actions = (
    <>
      <select
        className="filter"
        aria-label="Channel"
        value={channel}
        onChange={({ target }) => change({ channel: target.value })}
      >
        {renderOptions([...new Set([...team.channels.map(({ name }) => name), channel])], (name) => `#${name}`)}
      </select>
      <FormDialog
        need="run"
        trigger={
          <Button>
            <Send /> Post
          </Button>
        }
        title={`Post to #${channel}`}
        description="It wakes each listener, and begins a chain."
        submit="Send"
        act={(client, { exact }) =>
          client.request("POST /v1/teams/{team}/channels/{channel}/messages", {
            params,
            body: { content: exact("content") },
          })
        }
      >
        <Field name="content" label="Message" control={<textarea rows={4} />} required />
      </FormDialog>
    </>
  );
  return (
    <Section
      title="Messages"
      description={team.channels.find(({ name }) => name === channel)?.description}
      actions={actions}
    >
      <Messages {...params} />
    </Section>
  );
}

function Messages(params: { team: string; channel: string }) {
  const messages = usePages("GET /v1/teams/{team}/channels/{channel}/messages", { params, query: { limit: 10 } });
  return (
    <>
      <Loaded from={messages}>
        {(items) =>
          items.length === 0 ? (
            <div className="card">
              <Empty icon={MessagesSquare} title="Nothing has been said here" />
            </div>
          ) : (
            <ul className="card list">
              {items.map((message) => (
                <Message key={message.id} team={params.team} message={message} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <LoadMore of={messages} label="Show earlier messages" />
    </>
  );
}

function Message({ team, message }: { team: string; message: ChannelMessage }) {
  const { kind, sender, from_team, content, hop, run_id, chain_id, created_at } = message;
  return (
    <li>
      <div className="grow">
        <div className="row">
          <strong>{sender ?? (kind === "notice" ? "Holdfast" : "From outside")}</strong>
          <Badge tone={kind === "notice" ? "warn" : "neutral"}>{humanize(kind)}</Badge>
          {from_team && <Badge>From {from_team}</Badge>}
        </div>
        <p className="plain-text">{content}</p>
        <div className="row hint">
          <RelativeTime at={created_at} />
          {kind !== "notice" && <span>Hop {hop}</span>}
          <Link href={chainPath(team, chain_id)}>View chain</Link>
          <RunLink id={run_id} />
        </div>
      </div>
    </li>
  );
}
