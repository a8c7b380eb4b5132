import type { EventData, RunEvent } from "../../../src/contract/events.ts";

/** Collects a model call's streamed text and thinking, and its end event if there is one. */
export function collectModelCall(started: EventData["model.started"], later: RunEvent[]) {
  const streamed = { text: "", thinking: "" };
  for (const next of later) {
    if (next.event === "model.discarded" && next.data.continues) streamed.text = "";
    else if (
      (next.event === "model.ended" || next.event === "model.discarded") &&
      next.data.call_id === started.call_id
    ) {
      return { ...streamed, end: next };
    }
    if (next.event === "text.delta") streamed.text += next.data.text;
    if (next.event === "thinking.delta") streamed.thinking += next.data.text;
  }
  return { ...streamed, end: undefined };
}

/** Returns the data of the first event that has this name and passes `test`. */
export function findEvent<Name extends keyof EventData>(
  events: RunEvent[],
  name: Name,
  test: (data: EventData[Name]) => boolean = () => true,
): EventData[Name] | undefined {
  const isNamed = (event: { event: string; data: unknown }): event is { event: Name; data: EventData[Name] } =>
    event.event === name;
  for (const event of events) if (isNamed(event) && test(event.data)) return event.data;
  return undefined;
}

/** Gives each tool call exactly one start event: a refused call has none, and a call that waited has several. */
export function normalizeToolStarts(events: RunEvent[]): RunEvent[] {
  const open = new Set<string>();
  return events.flatMap((event): RunEvent[] => {
    if (event.event === "tool.started") {
      if (open.has(event.data.id)) return [];
      open.add(event.data.id);
    } else if (event.event === "tool.ended" && !open.delete(event.data.id)) {
      return [{ id: event.id, event: "tool.started", data: { ...event.data, input: undefined } }, event];
    }
    return [event];
  });
}
