import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import type { Collector } from "../../contract/tracing.ts";
import type { Span } from "./spans.ts";

const PROTOCOLS = {
  "http/protobuf": { serializer: ProtobufTraceSerializer, contentType: "application/x-protobuf" },
  "http/json": { serializer: JsonTraceSerializer, contentType: "application/json" },
};

/** The body of one OTLP request. */
export function encode(spans: Span[], { protocol, service_name }: Collector) {
  const { serializer, contentType } = PROTOCOLS[protocol];
  const origin = {
    resource: resourceFromAttributes({ "service.name": service_name }),
    instrumentationScope: { name: "holdfast" },
  };
  return { contentType, body: serializer.serializeRequest(spans.map((span) => ({ ...readable(span), ...origin }))) };
}

function readable({ traceId, id, parentId, name, isClient, start, end, attributes, events = [], error }: Span) {
  const contextOf = (spanId: string) => ({ traceId, spanId, traceFlags: TraceFlags.SAMPLED });
  return {
    name,
    kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
    spanContext: () => contextOf(id),
    parentSpanContext: parentId === undefined ? undefined : contextOf(parentId),
    startTime: hrTime(start),
    endTime: hrTime(end),
    duration: hrTime(end - start),
    ended: true,
    status: error === undefined ? { code: SpanStatusCode.UNSET } : { code: SpanStatusCode.ERROR, message: error },
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined)),
    events: events.map(({ at, ...event }) => ({ ...event, time: hrTime(at) })),
    links: [],
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), (ms % 1000) * 1e6];
