import { Option } from "commander";
import type { Schedule } from "../../contract/schedules.ts";
import { command, commandGroup, type JsonOption, parseNumber } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP } from "../follow-run.ts";
import { columns, excerpt, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { showRun } from "../show-run.ts";
import { show } from "../terminal.ts";

const EXAMPLES = {
  list: "holdfast schedules",
  unhealthy: "holdfast schedules --unhealthy",
  preview: "holdfast schedules preview morning-brief morning --count 5",
  slots: "holdfast schedules slots morning-brief morning",
  run: "holdfast schedules run morning-brief morning",
  pause: "holdfast schedules pause morning-brief morning",
  resume: "holdfast schedules resume morning-brief morning",
  timers: "holdfast schedules timers morning-brief",
  cancel: "holdfast schedules cancel-timer morning-brief TIMER",
};

const timing = ({ cron, every, at, timezone }: Schedule) => (every ? `every ${every}` : `${cron ?? at} (${timezone})`);

const list = command({
  name: "list",
  description: "List schedules with their health (the default)",
  examples: [EXAMPLES.list, "holdfast schedules list morning-brief", EXAMPLES.unhealthy],
})
  .argument("[agent]", "an agent (default: all agents)")
  .option("--unhealthy", "only schedules that are failing or missed")
  .action(async (agent: string | undefined, { unhealthy, json }: JsonOption & { unhealthy?: boolean }) => {
    await showList({
      json,
      read: (client, page) =>
        agent === undefined || unhealthy
          ? client.request("GET /v1/schedules", {
              query: { ...page, agent, health: unhealthy ? "unhealthy" : undefined },
            })
          : client.request("GET /v1/agents/{agent}/schedules", { params: { agent }, query: page }),
      cells: {
        AGENT: (schedule) => schedule.agent,
        NAME: (schedule) => schedule.name,
        WHEN: timing,
        NEXT: ({ paused, next_at }) => (paused ? "paused" : time(next_at ?? "never")),
        HEALTH: (schedule) => schedule.health,
        PROBLEM: (schedule) => excerpt(schedule.problem ?? "", 120),
      },
      whenEmpty: unhealthy
        ? "No schedule is failing or missed."
        : "No schedules. Add one under `schedules` in agent.yaml.",
    });
  });

const scheduleCommand = (name: keyof typeof EXAMPLES, description: string) =>
  command({ name, description, examples: [EXAMPLES[name]] })
    .argument("<agent>")
    .argument("<schedule>");

const preview = scheduleCommand("preview", "Show when a schedule will fire, in UTC and in local time")
  .option("--from <time>", "start from this ISO 8601 time (default: now)")
  .addOption(new Option("-n, --count <count>", "how many to show").default(10).argParser(parseNumber))
  .action(async (agent: string, name: string, options: JsonOption & { from?: string; count: number }) => {
    const reply = await connect().request("GET /v1/agents/{agent}/schedules/{name}/preview", {
      params: { agent, name },
      query: { from: options.from, count: options.count },
    });
    const local = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "long" });
    const rows = reply.items.map((slot) => [time(slot), local.format(new Date(slot))]);
    show(options, reply, () => columns(rows) || "The schedule has no future slots.");
  });

const slots = scheduleCommand("slots", "List a schedule's recent slots and their outcomes")
  .addOption(limitOption())
  .action(async (agent: string, name: string, options: ListOptions) => {
    await showList({
      ...options,
      read: (client, query) =>
        client.request("GET /v1/agents/{agent}/schedules/{name}/slots", { params: { agent, name }, query }),
      cells: {
        DUE: (slot) => time(slot.at),
        OUTCOME: (slot) => slot.outcome,
        RUN: (slot) => slot.run_id ?? "",
        STATUS: (slot) => slot.run_status ?? "",
        REASON: (slot) => slot.reason ?? "",
      },
      whenEmpty: "No slots have been due yet.",
    });
  });

const run = scheduleCommand("run", "Fire a schedule now, and follow its run")
  .addHelpText("after", EXIT_CODES_HELP)
  .action(async (agent: string, name: string, options: JsonOption) => {
    const client = connect();
    const request = { params: { agent, name }, body: { wait_s: 0 } };
    await showRun({
      client,
      start: (signal) => client.request("POST /v1/agents/{agent}/schedules/{name}/run", { ...request, signal }),
      json: options.json,
      stream: true,
    });
  });

const pause = scheduleCommand("pause", "Skip a schedule's slots until it is resumed").action(
  async (agent: string, name: string, options: JsonOption) => {
    const reply = await connect().request("POST /v1/agents/{agent}/schedules/{name}/pause", {
      params: { agent, name },
    });
    show(options, reply, () => `Paused ${name}. \`holdfast schedules resume ${agent} ${name}\` resumes it.`);
  },
);

const resume = scheduleCommand("resume", "Resume a schedule from its next slot").action(
  async (agent: string, name: string, options: JsonOption) => {
    const reply = await connect().request("POST /v1/agents/{agent}/schedules/{name}/resume", {
      params: { agent, name },
    });
    show(options, reply, () => `Resumed ${name}.`);
  },
);

const timers = command({
  name: "timers",
  description: "List the timers that an agent has set",
  examples: [EXAMPLES.timers],
})
  .argument("<agent>")
  .action(async (agent: string, options: JsonOption) => {
    await showList({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/timers", { params: { agent }, query }),
      cells: { ID: (timer) => timer.id, DUE: (timer) => time(timer.at), INPUT: (timer) => excerpt(timer.input) },
      whenEmpty: "No pending timers.",
    });
  });

const cancelTimer = command({ name: "cancel-timer", description: "Cancel a timer", examples: [EXAMPLES.cancel] })
  .argument("<agent>")
  .argument("<timer>")
  .action(async (agent: string, id: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/agents/{agent}/timers/{id}", { params: { agent, id } });
    show(options, reply, () => "Cancelled the timer.");
  });

export const schedules = commandGroup({
  name: "schedules",
  examples: Object.values(EXAMPLES),
  defaultCommand: list,
  subcommands: [preview, slots, run, pause, resume, timers, cancelTimer],
});
