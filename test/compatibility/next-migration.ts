import migrations from "../../migrations/agent/migrations.js";

const { entries } = migrations.journal;
const idx = entries.length;
entries.push({ idx, when: entries.at(-1).when + 1, tag: "next", breakpoints: true });
migrations.migrations[`m${String(idx).padStart(4, "0")}`] = [
  "create table next_release (commits integer not null)",
  "insert into next_release select count(*) from commits",
  "alter table commits add next_release text default 'new' not null",
].join(";--> statement-breakpoint\n");
