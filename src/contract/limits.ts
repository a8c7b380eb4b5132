export const KIB = 1024;
export const MIB = 1024 * KIB;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** For `pMap`. An invocation has six connections, and Cloudflare queues any more. */
export const CONNECTION_LIMIT = { concurrency: 6 };

/** Limits that API callers can reach. `docs/limits.md` lists them all, and a test fails if one is missing. */
export const LIMITS = {
  /** Any request body that has no limit of its own. */
  bodyBytes: 256 * KIB,
  /** `Fleet` keeps them all in memory, and must be able to notify each within one request's 10,000 subrequests. */
  agents: 5000,
  teams: 5000,
  tokens: 100_000,
  secrets: 20_000,
  runInputBytes: MIB,
  /** The input with JSON escapes, plus the other fields. The stored part must fit SQLite's 2 MB row. */
  runBodyBytes: 1.5 * MIB,
  /** `runBodyBytes`, and `attachedBytes` as base64. */
  attachingBodyBytes: 13 * MIB,
  /** One turn of a model, as JSON, which is stored as one row. */
  answerBytes: 1.5 * MIB,
  /** All of a run's steps, excluding deltas. At two bytes per character, they fit the 32 MiB limit of an RPC call. */
  runChars: 12_000_000,
  /** These three apply per run, and to the history that a session sends to its model. */
  attachments: 20,
  attachedBytes: 8 * MIB,
  pdfPages: 100,
  /** Anthropic accepts 5 MiB of base64. */
  imageBytes: 3.75 * MIB,
  /** Messages that steer one run. */
  runMessages: 100,
  runMessageBytes: 0.5 * MIB,
  /** In a request in OpenAI's or the AI SDK's protocol. */
  chatMessages: 10_000,
  /** In a request in OpenAI's protocol. */
  clientTools: 128,
  stopSequences: 16,
  forkedRuns: 10_000,
  /** Copying one takes three subrequests. */
  forkedAttachments: 2000,
  commitBytes: 25 * MIB,
  /** `commitBytes` as base64, and room for the paths. */
  commitBodyBytes: 36 * MIB,
  commitFiles: 2000,
  documentBytes: 16 * MIB,
  /** The XML of a DOCX or PPTX, which takes several times its size in memory. */
  documentUnzippedBytes: 12 * MIB,
  documentTextBytes: 4 * MIB,
  /** With its manifest, a document fits one commit. */
  documentChunks: 1999,
  proposalFiles: 500,
  proposalBytes: 8 * MIB,
  proposedFileBytes: MIB,
  /** One part of an upload, as JSON. */
  partBodyBytes: 8 * MIB,
  uploadFiles: 20_000,
  uploadBytes: 1024 * MIB,
  /** The part of an upload that is indexed on commit, which must fit one request's CPU time. */
  uploadTextBytes: 100 * MIB,
  /** In a list of changes, or an export. */
  folderFiles: 50_000,
  /** The most recent runs in an export's log/. Reading them must fit one request's D1 query and CPU limits. */
  exportedRuns: 250_000,
  importedRuns: 500,
  pathBytes: 512,
  evalCases: 200,
  /** A folder's configuration, skills and evals, as base64. */
  evalBodyBytes: 12 * MIB,
  queuedRuns: 10_000,
  /** A run that has not ended by then times out, so nothing waits forever. */
  runLifetimeS: 60 * 86_400,
  approvalTimeoutS: 30 * 86_400,
  waitS: 300,
  pageSize: 500,
  helperPrompts: 1000,
  helpersAtOnce: 100,
  delegatesAtOnce: 25,
  delegationDepth: 3,
  goalChars: 100_000,
  goalCandidates: 200,
  subGoals: 20,
  /** Keeps every sum of nano-dollars an exact integer. */
  capUsd: 100_000,
} as const;

export const TEAM_LIMITS = {
  members: 200,
  channels: 200,
  /** These two apply per member. */
  wires: 20,
  workers: 50,
  /** Per channel. */
  links: 10,
  /** The whole team as JSON, which is stored as one value. */
  topologyBytes: 512 * KIB,
  messageChars: 100_000,
  /** Per member. */
  waitingMessages: 5000,
  /** The most that a member with `batch` receives in one run. */
  batchMessages: 100,
  batchChars: 200_000,
  chainRuns: 5000,
  messageKeptDays: 90,
  /** Longer than any timer. */
  chainKeptDays: 400,
} as const;
