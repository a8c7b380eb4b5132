import { Link } from "wouter";
import { parse } from "yaml";
import type { Version } from "../../../../src/contract/agents.ts";
import { useCan } from "../../api/session.ts";
import { DownloadOnly } from "../../files/download-only.tsx";
import { History, useVersions } from "../../files/history.tsx";
import { useText } from "../../files/use-text.ts";
import { humanize } from "../../ui/format.ts";
import { filePath } from "../../ui/links.tsx";
import { Callout, Loaded } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { DescriptionList, Section } from "../../ui/page.tsx";

const FRONT_MATTER = /^\uFEFF?---\r?\n(.*?)\r?\n---(?:\r?\n|$)/s;
const METADATA_FIELDS = ["type", "confidence", "last_seen", "expires_at", "pinned", "sources", "tags", "superseded_by"];

/** A note with invalid front matter is shown unparsed. */
function split(text: string): { field(name: string): string; body: string } {
  const match = FRONT_MATTER.exec(text);
  const unparsed = { field: () => "", body: text };
  if (!match) return unparsed;
  try {
    const fields = parse(match[1] ?? "", { logLevel: "error" });
    const field = (name: string) =>
      [fields?.[name] || []]
        .flat()
        .filter((value) => typeof value !== "object")
        .join(", ");
    return { field, body: text.slice(match[0].length) };
  } catch {
    return unparsed;
  }
}

export function NoteView({ agent, path }: { agent: string; path: string }) {
  return (
    <div className="stack loose">
      <Loaded from={useVersions(agent, path)}>
        {([latest]) =>
          latest && !latest.deleted ? (
            <Rendered agent={agent} version={latest} />
          ) : (
            <Callout>There is no {path} now.</Callout>
          )
        }
      </Loaded>
      <History agent={agent} path={path} />
    </div>
  );
}

function Rendered({ agent, version }: { agent: string; version: Version }) {
  const edit = useCan("write") && <Link href={filePath(agent, version.path)}>Edit</Link>;
  return (
    <Loaded from={useText(agent, version)}>
      {(text) => {
        if (text === null) return <DownloadOnly agent={agent} version={version} />;
        const { field, body } = split(text);
        return (
          <Section title={field("name") || version.path} description={field("description")} actions={edit}>
            <article className="card padded stack loose">
              <Markdown text={body} />
              {METADATA_FIELDS.some(field) && (
                <DescriptionList
                  of={Object.fromEntries(METADATA_FIELDS.map((name) => [humanize(name), field(name)]))}
                />
              )}
            </article>
          </Section>
        );
      }}
    </Loaded>
  );
}
