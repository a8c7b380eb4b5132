/** What a restore has cancelled, dropped and charged. */
export interface Tally {
  cancelledRuns: number;
  droppedMessages: number;
  chargedNanos: number;
  /** Something is set to start by the clock. */
  isTimed: boolean;
}

export const EMPTY_TALLY: Tally = { cancelledRuns: 0, droppedMessages: 0, chargedNanos: 0, isTimed: false };

export const addTallies = (a: Tally, b: Tally): Tally => ({
  cancelledRuns: a.cancelledRuns + b.cancelledRuns,
  droppedMessages: a.droppedMessages + b.droppedMessages,
  chargedNanos: a.chargedNanos + b.chargedNanos,
  isTimed: a.isTimed || b.isTimed,
});
