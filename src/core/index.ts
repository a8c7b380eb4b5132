// All that features and the Worker may use of the core. Start with feature.ts and host.ts.
export { Agent, agentOf } from "./agent/agent-object.ts";
export { type OwnerCommit, ownerCommitOf } from "./agent/commits.ts";
export { CANCELLED_BY_RESTORE } from "./agent/lifecycle.ts";
export { CORE_AGENT_ROUTES } from "./agent/routes.ts";
export {
  ANONYMOUS,
  actorOf,
  authenticate,
  authorize,
  authorizeFor,
  authorizePin,
  committerOf,
  isAdmin,
  isCallersRun,
  isPrivateRunId,
  newPrivateRunId,
  ownerOfId,
  requireAdminToken,
  writeAudit,
} from "./auth/callers.ts";
export { type KeyReport, Secrets } from "./auth/secrets.ts";
export { checkSecretNames, withoutCredentials } from "./auth/settings.ts";
export { activateToken, countSuspended, createToken, listTokens, revokeToken } from "./auth/tokens.ts";
export { boundInput, type Charge, chargeFor, MIN_OUTPUT_TOKENS } from "./budget/bounds.ts";
export { heldFor, type Payer } from "./budget/holds.ts";
export { formatNanos, toDollars, toNanos } from "./budget/money.ts";
export { budgetFailure } from "./budget/notices.ts";
export { type Price, worstCase } from "./budget/prices.ts";
export { spend } from "./budget/spend.ts";
export type { Code } from "./code.ts";
export type { Deployment, Feature } from "./feature.ts";
export { planCapture, slugOf } from "./files/capture.ts";
export { checkPath, toChanges, toText } from "./files/changes.ts";
export { invalidAgent } from "./files/check.ts";
export { diffableText, unifiedDiff } from "./files/diff.ts";
export { FileStore } from "./files/file-store.ts";
export { loadHtml, loadPdf } from "./files/formats/load.ts";
export { excerptOf, isCurrent, isMemory, LATEST_FIRST, ownedBy } from "./files/memory.ts";
export { commitProposal } from "./files/proposals/decide.ts";
export { holdWrite } from "./files/proposals/draft.ts";
export { indexOf, isIndex } from "./files/proposals/indexes.ts";
export { type NewChange, type ProposalHeader, proposalIdOf } from "./files/proposals/proposals.ts";
export { commits, files, notes, versions } from "./files/schema.ts";
export { passages, searchProgress } from "./files/search/schema.ts";
export type { SearchResult, SearchScope } from "./files/search/search-index.ts";
export { findCommit, isDraft, type Snapshot, storeDraft } from "./files/snapshot.ts";
export { type CommitRow, type PastVersion, pathStartsWith, type VersionRow } from "./files/tree.ts";
export { planUndo } from "./files/undo.ts";
export { FileView } from "./files/view.ts";
export { type CommitOptions, isReadByCommit, type Staged, type StagedFile } from "./files/writes.ts";
export { FleetUnreachable } from "./fleet/client.ts";
export { Fleet, type FleetHost, fleetMethods, fleetOf } from "./fleet/fleet-object.ts";
export type { FleetAnswer } from "./fleet/messages.ts";
export type { Candidate } from "./fleet/registry.ts";
export { fleetWallet } from "./fleet/wallet.ts";
export type { AgentHooks } from "./hooks.ts";
export { type AgentHost, agentMethods } from "./host.ts";
export { parseJson, readBytes } from "./http/body.ts";
export { errorReply, toFailure } from "./http/errors.ts";
export { eventStream, KEEP_ALIVE_MS, overOneRpcSession, positionOf, STREAM_HEADERS } from "./http/event-stream.ts";
export { toJsonSchema } from "./http/generated-schema.ts";
export { checkOrigin, foreignOrigin, isAllowedOrigin, originRefused } from "./http/origins.ts";
export {
  asDownload,
  type Call,
  type CallContext,
  DELETED,
  type RawRouteHandlers,
  type RouteHandlers,
  withoutBlanks,
} from "./http/route.ts";
export { idempotencyKey, respondWithRun, runReply, withAttachments } from "./http/start-run.ts";
export { checkCosts, sumCosts } from "./ledger/costs.ts";
export { auditEntry, IMPORTED, isImported, type LedgerEntry, type RunRow } from "./ledger/entries.ts";
export { CORE_LEDGER_TABLES, formatOfLedger, LEDGER_FORMAT } from "./ledger/format.ts";
export { importRuns, readImported } from "./ledger/imported.ts";
export {
  equals,
  isTruncated,
  isVisible,
  listApprovals,
  listAudit,
  listRuns,
  newestFirst,
  type VisibleAgents,
} from "./ledger/lists.ts";
export { approvals, calls, ledgerRuns, secrets, tokens } from "./ledger/schema.ts";
export { cancelErasedRuns, type Ledger, upsert, writeEntries } from "./ledger/write.ts";
export { defineMethods, memoize } from "./methods.ts";
export { openStorage } from "./object-storage.ts";
export { type ObjectOptions, type Platform, PlatformObject, type Remote } from "./platform.ts";
export type { StartOptions } from "./runs/accept.ts";
export { Helper, type HelperHost, helperOf } from "./runs/batches/helper-object.ts";
export { helperBatch } from "./runs/batches/helper-request.ts";
export { childId, childrenStartedBy, scopeOf } from "./runs/children.ts";
export { historyItemsOf } from "./runs/history/from-steps.ts";
export { fingerprintOf, type Idempotency } from "./runs/idempotency.ts";
export { type AnswerCheck, turnsLeft } from "./runs/loop/actions.ts";
export { changedText, checkHooks, hookKey, hookStatusOf } from "./runs/loop/hook-state.ts";
export { findJson, readStructured, withoutFence } from "./runs/loop/structured.ts";
export {
  type ModelDeps,
  type ResolvedModel,
  resolveWithSettings,
  windowOf,
  withServerInfo,
} from "./runs/model-call/connection.ts";
export { isThinkingModel, THINKING_TOKENS } from "./runs/model-call/output-limit.ts";
export { prepareCall, quoteOf } from "./runs/model-call/quote.ts";
export { sessionOwner } from "./runs/privacy.ts";
export {
  type ChildRequest,
  type Conversation,
  isDryRun,
  isMainAgentRun,
  type RunRequest,
  type Task,
  type WorkflowTask,
} from "./runs/request.ts";
export { modelOf } from "./runs/setup.ts";
export type { EventPage } from "./runs/steps/follow.ts";
export { answerOf, type FinishedCall, shownOutput } from "./runs/steps/outputs.ts";
export {
  type ChildState,
  childrenOf,
  inputOf,
  isCallEnd,
  type ModelCallEnd,
  priorCallsOf,
  type ToolCallState,
  textOf,
  toolCallAt,
  toolCallsOf,
} from "./runs/steps/queries.ts";
export { runs } from "./runs/steps/schema.ts";
export {
  type ChildReport,
  type FeatureSteps,
  type LoggedStep,
  lastOf,
  lastSince,
  type RunRecord,
  type RunResult,
  type RunState,
  setupOf,
  stepsOf,
} from "./runs/steps/steps.ts";
export { costOfTree, outputOf } from "./runs/steps/view.ts";
export { localTime } from "./runs/today.ts";
export type { Round } from "./runs/tool-calls/client-rounds.ts";
export { type QuotedInput, quoteInputs, truncateMiddle } from "./runs/workflows/quoted-input.ts";
export {
  AWAIT_CHILDREN,
  type Consultation,
  consultationResult,
  storedValueAt,
  type Workflow,
  type WorkflowContext,
} from "./runs/workflows/workflow.ts";
export type { ExportPage } from "./sessions/export.ts";
export { CORE_TOOLS } from "./tools/builtin/all.ts";
export { filesOfSkill } from "./tools/builtin/load-skill.ts";
export { defineTool } from "./tools/define-tool.ts";
export {
  type BoundedResponse,
  fetchBounded,
  MAX_REPLY_BYTES,
  type OutboundRequest,
  USER_AGENT,
} from "./tools/fetch.ts";
export { checkWritable, isReadRestricted, normalizePath, readText } from "./tools/files.ts";
export { buildRequest } from "./tools/http-request.ts";
export { reasonToWithhold, remoteToolName } from "./tools/remote.ts";
export { ruleMatches } from "./tools/rules.ts";
export { hideSecrets, readSecrets, type SecretValues } from "./tools/secrets.ts";
export { signatureHeaders } from "./tools/signature.ts";
export type { StagedNotes, Tool, ToolContext, Wait } from "./tools/tool.ts";
export type { AskPlugin } from "./tools/user-hooks.ts";
