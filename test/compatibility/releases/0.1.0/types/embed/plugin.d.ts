import type { Risk } from "../contract/agents.ts";
import type { Failure } from "../contract/errors.ts";
import type { FinalStatus, ToolStatus } from "../contract/runs.ts";
type Json = Record<string, unknown>;
/** What each point's event has of its own, and what a hook may set there. */
interface Points {
    run_start: {
        has: {
            input: string;
        };
        sets: {
            input?: string;
        };
    };
    before_model: {
        has: {
            model: string;
            turn: number;
            input: string;
        };
        sets: {
            note?: string;
        };
    };
    after_model: {
        has: {
            model: string;
            output: string;
            tool_calls: {
                tool: string;
                input: unknown;
            }[];
        };
        sets: {
            output?: string;
        };
    };
    before_tool: {
        has: {
            tool: string;
            risk: Risk;
            input: Json;
        };
        sets: {
            input?: Json;
        };
    };
    after_tool: {
        has: {
            tool: string;
            input: unknown;
            status: ToolStatus;
            output: string;
        };
        sets: {
            output?: string;
        };
    };
    run_end: {
        has: {
            status: FinalStatus;
            output?: string;
            error?: Failure | null;
        };
        sets: {
            output?: string;
        };
    };
}
export type PluginEvents = {
    [Point in keyof Points]: Points[Point]["has"] & {
        hook: Point;
        agent: string;
        run_id: string;
        session: string | null;
        trigger: string;
    };
};
/** Nothing is no objection. */
export type PluginReply<Point extends keyof PluginEvents> = ({
    action?: "allow" | "deny" | "ask";
    reason?: string;
} & Points[Point]["sets"]) | void;
export interface PluginCall {
    env: Cloudflare.Env;
    /** Aborts when the run is cancelled or the time is up. */
    signal: AbortSignal;
    /** Names the occasion, and stays the same when it is put again after a crash. */
    key: string;
}
export type PluginHooks = {
    [Point in keyof PluginEvents]?: (event: PluginEvents[Point], call: PluginCall) => PluginReply<Point> | Promise<PluginReply<Point>>;
};
export interface Plugin {
    name: string;
    /** One that throws, or passes its time, denies. */
    hooks: PluginHooks;
    /** For each call of a hook: 10 unless given, and at most 120. */
    timeoutS?: number;
}
export {};
