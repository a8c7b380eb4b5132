import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAgents } from "../api/hooks.ts";
import { useUrlState } from "../api/url-state.ts";
import { renderOptions } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";

/** For pages about one agent: selects the agent in `?agent=`, or else the first. */
export function useSelectedAgent() {
  const [values, change] = useUrlState();
  const agents = useAgents();
  const names = agents.data?.map(({ name }) => name) ?? [];
  const agent = values.agent ?? names[0];

  function choose(name: string) {
    // The other query parameters belong to the previous agent.
    change({ ...Object.fromEntries(Object.keys(values).map((key) => [key, null])), agent: name });
  }
  const select = agent && (
    <select aria-label="Agent" value={agent} onChange={({ target }) => choose(target.value)}>
      {renderOptions([...new Set([...names, agent])])}
    </select>
  );
  const show = (content: (agent: string) => ReactNode) =>
    agent ? (
      content(agent)
    ) : (
      <Loaded from={agents}>
        {() => (
          <Empty icon={Bot} title="No agents yet">
            <Link href="/agents">Make one from an example</Link> first.
          </Empty>
        )}
      </Loaded>
    );
  return { agent, select, show };
}
