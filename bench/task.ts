// What both sides of a comparison are given.

export const MODEL = "claude-haiku-4-5";
export const INSTRUCTIONS = "Answer from your notes.";
export const MAX_OUTPUT_TOKENS = 1024;
export const NOTE = { path: "wiki/tides.md", text: "# Tides\n\nHigh water is at six.\n" };

/** The model does what these say. */
export const PROMPTS = {
  answer: "Answer.",
  readFourTimes: "Read the note 4 times, then answer.",
  slow: (ms: number) => `Take ${ms} ms, then answer.`,
};

/** An answer, one word a delta. */
export const WORDS = Array.from({ length: 20 }, (_, index) => `word${index} `);
