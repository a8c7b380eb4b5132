export interface Preset {
  /** Absent if the URL contains an account id. */
  base_url?: string;
  api_key_secret?: string;
  structured_output?: boolean;
  /** Runs on its owner's hardware, so its models cost nothing. */
  local?: true;
}

/** The two providers whose keys are in the environment. */
export const BUILTIN_PROVIDERS = {
  anthropic: { protocol: "anthropic", base_url: "https://api.anthropic.com", variable: "ANTHROPIC_API_KEY" },
  openai: { protocol: "openai-responses", base_url: "https://api.openai.com/v1", variable: "OPENAI_API_KEY" },
} as const;

export const isBuiltin = (provider: string): provider is keyof typeof BUILTIN_PROVIDERS =>
  Object.hasOwn(BUILTIN_PROVIDERS, provider);

/** Providers that need no entry in the settings. All speak `openai-chat`. */
export const PRESETS = new Map<string, Preset>(
  Object.entries<Preset>({
    ollama: { local: true, base_url: "http://127.0.0.1:11434/v1" },
    lmstudio: { local: true, base_url: "http://127.0.0.1:1234/v1" },
    llamacpp: { local: true, base_url: "http://127.0.0.1:8080/v1" },
    vllm: { local: true, base_url: "http://127.0.0.1:8000/v1" },
    openrouter: {
      base_url: "https://openrouter.ai/api/v1",
      api_key_secret: "OPENROUTER_API_KEY",
      structured_output: true,
    },
    gemini: {
      base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
      api_key_secret: "GEMINI_API_KEY",
      structured_output: true,
    },
    deepseek: { base_url: "https://api.deepseek.com/v1", api_key_secret: "DEEPSEEK_API_KEY" },
    groq: { base_url: "https://api.groq.com/openai/v1", api_key_secret: "GROQ_API_KEY" },
    cerebras: { base_url: "https://api.cerebras.ai/v1", api_key_secret: "CEREBRAS_API_KEY" },
    together: { base_url: "https://api.together.xyz/v1", api_key_secret: "TOGETHER_API_KEY" },
    fireworks: { base_url: "https://api.fireworks.ai/inference/v1", api_key_secret: "FIREWORKS_API_KEY" },
    "workers-ai": { api_key_secret: "WORKERS_AI_API_KEY" },
  }),
);
