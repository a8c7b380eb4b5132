import { Autocomplete } from "@base-ui/react/autocomplete";
import { Bot } from "lucide-react";
import { useLocation } from "wouter";
import { useAgents } from "../api/hooks.ts";
import { agentPath } from "../ui/links.tsx";
import type { NavItem } from "./nav-item.ts";

export default function PaletteResults({ links, onDone }: { links: NavItem[]; onDone(): void }) {
  const [, navigate] = useLocation();
  const agents = (useAgents().data ?? []).map(({ name }) => ({ title: name, href: agentPath(name), icon: Bot }));
  function go({ href }: NavItem) {
    navigate(href);
    onDone();
  }
  return (
    <Autocomplete.Root
      items={[...links, ...agents]}
      itemToStringValue={({ title }) => title}
      limit={50}
      open
      inline
      autoHighlight="always"
      keepHighlight
    >
      <Autocomplete.Input aria-label="Page or agent" placeholder="Go to a page or an agent…" autoFocus />
      <Autocomplete.Empty className="muted">
        <p>Nothing has that name.</p>
      </Autocomplete.Empty>
      <Autocomplete.List>
        {(item: NavItem) => (
          <Autocomplete.Item key={item.href} value={item} onClick={() => go(item)}>
            <item.icon /> {item.title}
          </Autocomplete.Item>
        )}
      </Autocomplete.List>
    </Autocomplete.Root>
  );
}
