import { Link } from "wouter";
import { parse } from "yaml";
import type { Version } from "../../../../src/contract/agents.ts";
import { useCan } from "../../api/session.ts";
import { History, useVersions } from "../../files/history.tsx";
import { NotText } from "../../files/not-text.tsx";
import { useText } from "../../files/reading.ts";
import { words } from "../../ui/format.ts";
import { filePath } from "../../ui/links.tsx";
import { Loaded, Note } from "../../ui/loaded.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Facts, Section } from "../../ui/page.tsx";

const FRONT_MATTER = /^\uFEFF?---\r?\n(.*?)\r?\n---(?:\r?\n|$)/s;
const FACTS = ["type", "confidence", "last_seen", "expires_at", "pinned", "sources", "tags", "superseded_by"];

/** A note whose front matter is broken is shown whole. */
function split(text: string): { field(name: string): string; body: string } {
  const match = FRONT_MATTER.exec(text);
  const whole = { field: () => "", body: text };
  if (!match) return whole;
  try {
    const fields = parse(match[1] ?? "", { logLevel: "error" });
    const field = (name: string) =>
      [fields?.[name] || []]
        .flat()
        .filter((value) => typeof value !== "object")
        .join(", ");
    return { field, body: text.slice(match[0].length) };
  } catch {
    return whole;
  }
}

export function NoteView({ agent, path }: { agent: string; path: string }) {
  return (
    <div className="stack loose">
      <Loaded from={useVersions(agent, path)}>
        {([latest]) =>
          latest && !latest.deleted ? <Rendered agent={agent} version={latest} /> : <Note>There is no {path} now.</Note>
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
        if (text === null) return <NotText agent={agent} version={version} />;
        const { field, body } = split(text);
        return (
          <Section title={field("name") || version.path} about={field("description")} actions={edit}>
            <article className="card padded stack loose">
              <Markdown text={body} />
              {FACTS.some(field) && <Facts of={Object.fromEntries(FACTS.map((name) => [words(name), field(name)]))} />}
            </article>
          </Section>
        );
      }}
    </Loaded>
  );
}
