import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { hasCode } from "./command-error.ts";
import { add } from "./commands/add.ts";
import { agents } from "./commands/agents.ts";
import { alerts } from "./commands/alerts.ts";
import { approvals } from "./commands/approvals.ts";
import { backup } from "./commands/backup.ts";
import { budget } from "./commands/budget.ts";
import { cancel } from "./commands/cancel.ts";
import { chat } from "./commands/chat.ts";
import { costs } from "./commands/costs.ts";
import { deploy } from "./commands/deploy.ts";
import { dev } from "./commands/dev.ts";
import { diff } from "./commands/diff.ts";
import { doctor } from "./commands/doctor.ts";
import { documents } from "./commands/documents.ts";
import { dream } from "./commands/dream.ts";
import { eval as evaluate } from "./commands/eval.ts";
import { evals } from "./commands/evals.ts";
import { export as exportAgent } from "./commands/export.ts";
import { goal } from "./commands/goal.ts";
import { helpers } from "./commands/helpers.ts";
import { import as importVault } from "./commands/import.ts";
import { ingest } from "./commands/ingest.ts";
import { init } from "./commands/init.ts";
import { login } from "./commands/login.ts";
import { logout } from "./commands/logout.ts";
import { makeCase } from "./commands/make-case.ts";
import { models } from "./commands/models.ts";
import { notes } from "./commands/notes.ts";
import { pause } from "./commands/pause.ts";
import { proposals } from "./commands/proposals.ts";
import { pull } from "./commands/pull.ts";
import { push } from "./commands/push.ts";
import { remote } from "./commands/remote.ts";
import { remove } from "./commands/remove.ts";
import { restore } from "./commands/restore.ts";
import { resume } from "./commands/resume.ts";
import { retry } from "./commands/retry.ts";
import { review } from "./commands/review.ts";
import { run } from "./commands/run.ts";
import { runner } from "./commands/runner.ts";
import { runs } from "./commands/runs.ts";
import { schedules } from "./commands/schedules.ts";
import { search } from "./commands/search.ts";
import { secrets } from "./commands/secrets.ts";
import { sessions } from "./commands/sessions.ts";
import { settings } from "./commands/settings.ts";
import { skills } from "./commands/skills.ts";
import { steer } from "./commands/steer.ts";
import { team } from "./commands/team.ts";
import { tokens } from "./commands/tokens.ts";
import { undo } from "./commands/undo.ts";
import { update } from "./commands/update.ts";
import { validate } from "./commands/validate.ts";
import { versions } from "./commands/versions.ts";
import { webhook } from "./commands/webhook.ts";
import { reportFailure } from "./failure.ts";

/** By their heading in `--help`. */
const COMMANDS = {
  "Start:": [dev, init, push],
  "Keep the folder:": [pull, diff, exportAgent, importVault, add, update, remove],
  "Run:": [run, chat, sessions, steer, goal, helpers, runs, cancel, retry, approvals, review, agents, runner, remote],
  "Check it:": [validate, doctor, models, evaluate, evals, makeCase],
  "Leave it alone:": [schedules, webhook, team],
  "Teach it:": [notes, search, versions, undo, ingest, documents, skills, dream, proposals],
  "Watch the money:": [costs, budget, alerts, pause, resume],
  "Set up:": [deploy, login, logout, settings, secrets, tokens, backup, restore],
};

const EPILOGUE = `
Environment:
  HOLDFAST_URL    where Holdfast runs (default: the "holdfast dev" of this folder, else the login)
  HOLDFAST_TOKEN  a token for it (default: that dev's or that login's)

Examples:
  holdfast dev
  holdfast init triage && holdfast push triage
  holdfast run triage "Hello"
  holdfast costs --help`;

/** What a shell reports for a process that SIGPIPE has ended. */
const EXIT_BROKEN_PIPE = 141;

const program = new Command("holdfast")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .helpCommand(false)
  .addHelpText("after", EPILOGUE);

for (const [heading, commands] of Object.entries(COMMANDS)) {
  for (const command of commands) program.addCommand(command.helpGroup(heading));
}

let json = false;
program.hook("preAction", (_, command) => {
  json = command.opts().json === true;
});

process.stdout.on("error", (error) => {
  if (!hasCode(error, "EPIPE")) throw error;
  process.exit(EXIT_BROKEN_PIPE);
});

await program.parseAsync().catch((error: unknown) => reportFailure(error, { json }));
