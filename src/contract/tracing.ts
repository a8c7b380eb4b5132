import * as z from "zod";
import { TextWithSecrets, UrlWithSecrets } from "./destinations.ts";

const MAX_HEADERS = 20;

const HeaderName = z
  .string()
  .regex(/^[\w-]{1,128}$/, "a header's name is letters, digits, - and _")
  .refine(
    (name) => !/^(host|connection|upgrade|transfer-encoding|content-(type|length|encoding))$/i.test(name),
    "Holdfast sets this header itself; remove it",
  );

const Collector = z.strictObject({
  endpoint: UrlWithSecrets.describe("An OTLP/HTTP collector; /v1/traces is added unless the path ends in /traces"),
  protocol: z.enum(["http/protobuf", "http/json"]).default("http/protobuf"),
  service_name: z.string().min(1).max(200).default("holdfast"),
  headers: z
    .record(HeaderName, TextWithSecrets.max(8000).regex(/^[\t -~]*$/, "a header's value is one line of ASCII"))
    .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `give at most ${MAX_HEADERS} headers`)
    .default({}),
  include_content: z.boolean().default(false).describe("Adds inputs, answers, and the arguments and results of tools"),
});
export type Collector = z.infer<typeof Collector>;

/** `tracing`, in the settings. */
export const Tracing = Collector.nullable().default(null);
