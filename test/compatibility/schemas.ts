import { isDeepStrictEqual } from "node:util";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];

/** Clients ignore the codes and kinds that they do not know, but may count on these. */
const isClosedSet = (values) => values.includes("timed_out") && values.includes("queued");

/**
 * How a JSON Schema has broken with an earlier one. An `input` must take all that it took. An `output` must give all that
 * it gave, and nothing of another type. `roots` are the two documents, in which `$ref` is looked up.
 */
export function schemaBreaks(was, is, { side, roots, at = "", seen = new Set() }) {
  const refs = `${was.$ref} ${is.$ref}`;
  if (was.$ref && seen.has(refs)) return [];
  const context = { side, roots, at, seen: was.$ref ? new Set([...seen, refs]) : seen };
  const [olds, news] = [branchesOf(was, roots[0]), branchesOf(is, roots[1])];

  // Each branch that can occur needs one on the other side that fits it. The closest one explains a misfit.
  const closest = (misfits) => misfits.sort((a, b) => distance(a) - distance(b))[0];
  const distance = (breaks) => (breaks.some((line) => line.startsWith(`${at}:`)) ? 1000 : 0) + breaks.length;
  if (side === "input") return olds.flatMap((old) => closest(news.map((now) => branchBreaks(old, now, context))));
  const added = news.filter((now) => !olds.some((old) => fitsType(now, old)));
  return [
    ...added.map(({ type = "anything" }) => `${at}: may now be ${type}`),
    ...olds.flatMap((old) => {
      const alike = news.filter((now) => fitsType(now, old));
      return closest(alike.map((now) => branchBreaks(old, now, context))) ?? [];
    }),
  ];
}

function branchesOf(schema, root) {
  const { $ref, anyOf, oneOf, ...rest } = schema === true ? {} : schema;
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce((node, key) => node[key], root);
  const choices = target ? [target] : (anyOf ?? oneOf);
  if (choices) return choices.flatMap((choice) => branchesOf(choice, root)).map((branch) => ({ ...rest, ...branch }));
  return [rest.type].flat().map((type) => ({ ...rest, type }));
}

const fitsType = (narrow, wide) =>
  wide.type === undefined || narrow.type === wide.type || (narrow.type === "integer" && wide.type === "number");

const valuesOf = (schema) => schema.enum ?? ("const" in schema ? [schema.const] : undefined);

function branchBreaks(was, is, context) {
  const { side, at } = context;
  const below = (old, now, step) => schemaBreaks(old, now, { ...context, at: at + step });
  const here = side === "input" ? narrowings(was, is) : widenings(was, is);
  const breaks = here.map((what) => `${at}: ${what}`);
  if (was.type !== is.type && side === "input") return breaks;

  for (const [name, old] of Object.entries(was.properties ?? {})) {
    const now = is.properties?.[name];
    breaks.push(...(now ? below(old, now, `.${name}`) : [`${at}.${name}: is gone`]));
  }
  const [needed, promised] = side === "input" ? [is, was] : [was, is];
  for (const name of needed.required ?? []) {
    if (!promised.required?.includes(name) && is.properties?.[name])
      breaks.push(`${at}.${name}: ${side === "input" ? "is now required" : "may now be missing"}`);
  }
  for (const key of ["items", "additionalProperties", "propertyNames"])
    if (was[key] && is[key]) breaks.push(...below(was[key], is[key], "[]"));
  for (const [position, old] of (was.prefixItems ?? []).entries())
    breaks.push(...below(old, is.prefixItems?.[position] ?? is.items ?? {}, `[${position}]`));
  return breaks;
}

function narrowings(was, is) {
  if (!fitsType(was, is)) return [`no longer takes ${was.type ?? "anything"}`];
  const values = valuesOf(is);
  const lost = values ? (valuesOf(was) ?? ["other values"]).filter((value) => !values.includes(value)) : [];
  return [
    ...lost.map((value) => `no longer takes ${value}`),
    ...LOWER_BOUNDS.filter((key) => is[key] > (was[key] ?? -Infinity)).map((key) => `${key} has risen`),
    ...UPPER_BOUNDS.filter((key) => is[key] < (was[key] ?? Infinity)).map((key) => `${key} has fallen`),
    ...["pattern", "format"].filter((key) => is[key] && is[key] !== was[key]).map((key) => `has another ${key}`),
    ...("default" in was && !keeps(was.default, is.default) ? ["has another default"] : []),
    ...(is.additionalProperties === false && was.additionalProperties !== false ? ["refuses other keys"] : []),
  ];
}

/** A default that is an object may gain keys. */
const keeps = (was, is) =>
  was?.constructor === Object && is?.constructor === Object
    ? Object.keys(was).every((key) => keeps(was[key], is[key]))
    : isDeepStrictEqual(was, is);

function widenings(was, is) {
  const [before, now] = [valuesOf(was), valuesOf(is)];
  if (!before) return [];
  const lost = now ? before.filter((value) => !now.includes(value)) : [];
  const grown = isClosedSet(before) && (now?.length ?? Infinity) > before.length;
  return [...lost.map((value) => `is never ${value}`), ...(grown ? ["has a new run status"] : [])];
}

/** How an OpenAPI document has broken with an earlier one. */
export function apiBreaks(was, is) {
  return Object.entries(was.paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, old]) => {
      const now = is.paths[path]?.[method];
      const breaks = now ? operationBreaks(old, now, [was, is]) : ["is gone"];
      return breaks.map((what) => `${method.toUpperCase()} ${path} ${what}`);
    }),
  );
}

function operationBreaks(was, is, roots) {
  const queryOf = ({ parameters }) => ({
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });
  const contentBreaks = (old, now, side, at) =>
    Object.entries(old?.content ?? {}).flatMap(([type, { schema }]) => {
      if (!now?.content?.[type]) return `${at}: ${type} is gone`;
      return schema ? schemaBreaks(schema, now.content[type].schema ?? {}, { side, roots, at }) : [];
    });
  const scopesOf = ({ description }) => /scopes: (.*?)\./.exec(description)?.[1].split(", ");
  const lostScopes = (scopesOf(was) ?? ["no token"]).filter((scope) => !(scopesOf(is)?.includes(scope) ?? true));

  return [
    ...(was.operationId === is.operationId ? [] : ["has another operationId"]),
    ...lostScopes.map((scope) => `is closed to ${scope}`),
    ...schemaBreaks(queryOf(was), queryOf(is), { side: "input", roots, at: "query" }),
    ...contentBreaks(was.requestBody, is.requestBody, "input", "body"),
    ...Object.entries(was.responses).flatMap(([status, reply]) =>
      is.responses[status] ? contentBreaks(reply, is.responses[status], "output", status) : `${status}: is gone`,
    ),
  ];
}
