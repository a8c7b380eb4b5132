import { useQuery } from "@tanstack/react-query";
import { Braces } from "lucide-react";
import { useSession } from "../../api/session.ts";
import { useUrlState } from "../../api/url-state.ts";
import { Badge, type Tone } from "../../ui/badge.tsx";
import { humanize } from "../../ui/format.ts";
import { Empty, Loaded, Message } from "../../ui/loaded.tsx";
import { Page, Section } from "../../ui/page.tsx";
import { type ApiDocument, type Content, type Field, fieldsOf, type Operation, type Schemas } from "./document.ts";
import { Collapsible, Fields } from "./fields.tsx";

const TONES: Partial<Record<string, Tone>> = { GET: "good", DELETE: "bad" };

export default function Reference() {
  const { client, url, token } = useSession();
  const [{ q = "" }, change] = useUrlState();
  const isPreview = token === null;
  const result = useQuery({
    queryKey: ["GET /openapi.json"],
    queryFn: async (): Promise<ApiDocument> => (await client.raw("GET /openapi.json")).json(),
    enabled: !isPreview,
    staleTime: Infinity,
    refetchInterval: false,
    meta: { static: true },
  });

  if (isPreview) {
    return (
      <Page title="API">
        <Empty icon={Braces} title="The preview has no Worker to describe">
          A running Holdfast lists its routes here, from <code>/openapi.json</code>.
        </Empty>
      </Page>
    );
  }
  const about = (
    <>
      Every route, from <a href={`${url}/openapi.json`}>openapi.json</a>. Send a token as{" "}
      <code>Authorization: Bearer TOKEN</code>.
    </>
  );
  const search = (
    <input
      type="search"
      aria-label="Find a route"
      placeholder="Find a route…"
      value={q}
      onChange={({ target }) => change({ q: target.value }, { replace: true })}
    />
  );
  return (
    <Page title="API" description={about} actions={search}>
      <Loaded from={result}>{(document) => <Routes document={document} query={q} />}</Loaded>
    </Page>
  );
}

function Routes({ document: { paths, components }, query }: { document: ApiDocument; query: string }) {
  const wanted = query.toLowerCase().split(/\s+/);
  const routes = Object.entries(paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
    )
    .filter(({ method, path, summary }) =>
      wanted.every((word) => `${method} ${path} ${summary}`.toLowerCase().includes(word)),
    );
  if (routes.length === 0) return <Empty icon={Braces} title="No route has those words" />;

  const groups = [...Map.groupBy(routes, ({ tags }) => tags.join())].sort(([a], [b]) => a.localeCompare(b));
  return groups.map(([tag, group]) => (
    <Section key={tag} title={humanize(tag)}>
      <ul className="card routes">
        {group.map(({ method, path, ...operation }) => (
          <li key={`${method} ${path}`}>
            <Collapsible
              summary={
                <>
                  <Badge tone={TONES[method] ?? "accent"}>{method}</Badge> <code>{path}</code>
                  <span className="muted about">
                    <Message text={operation.summary} />
                  </span>
                </>
              }
            >
              {() => <Details operation={operation} schemas={components.schemas} />}
            </Collapsible>
          </li>
        ))}
      </ul>
    </Section>
  ));
}

function Details({ operation, schemas }: { operation: Operation; schemas: Schemas }) {
  const { description, parameters = [], requestBody, responses } = operation;
  const { default: failure, ...successes } = responses;
  const query = parameters
    .filter((parameter) => parameter.in === "query")
    .map(({ name, schema, required = false }) => ({ name, schema, isRequired: required }));

  const part = (title: string, facts: string[], fields: Field[]) => (
    <section aria-label={title}>
      <h3>
        {title} <span className="hint">{facts.join(", ")}</span>
      </h3>
      {fields.length > 0 && <Fields fields={fields} schemas={schemas} />}
    </section>
  );
  const message = (title: string, content: Content = {}, statuses: string[] = []) =>
    part(title, [...statuses, ...Object.keys(content)], fieldsOf(content["application/json"]?.schema ?? {}, schemas));

  return (
    <div className="stack operation">
      <p>{description}</p>
      {query.length > 0 && part("Query", [], query)}
      {requestBody && message("Body", requestBody.content)}
      {message("Reply", Object.values(successes)[0]?.content, Object.keys(successes))}
      {message("Error", failure?.content)}
    </div>
  );
}
