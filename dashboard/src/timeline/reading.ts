import type { EventData, RunEvent } from "../../../src/contract/events.ts";

/** How a model call ended, if it has, and what it streamed until then. */
export function callOf(started: EventData["model.started"], later: RunEvent[]) {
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

/** The data of the first of these events that has this name and passes the test. */
export function find<Name extends keyof EventData>(
  events: RunEvent[],
  name: Name,
  test: (data: EventData[Name]) => boolean = () => true,
): EventData[Name] | undefined {
  const isNamed = (event: { event: string; data: unknown }): event is { event: Name; data: EventData[Name] } =>
    event.event === name;
  for (const event of events) if (isNamed(event) && test(event.data)) return event.data;
  return undefined;
}

/** Gives each tool call exactly one start: one that was refused has none, and one that waited has several. */
export function withOneStartACall(events: RunEvent[]): RunEvent[] {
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
