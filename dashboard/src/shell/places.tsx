import { Autocomplete } from "@base-ui/react/autocomplete";
import { Bot } from "lucide-react";
import { useLocation } from "wouter";
import { useAgents } from "../api/hooks.ts";
import { agentPath } from "../ui/links.tsx";
import type { Place } from "./place.ts";

export default function Places({ links, onDone }: { links: Place[]; onDone(): void }) {
  const [, navigate] = useLocation();
  const agents = (useAgents().data ?? []).map(({ name }) => ({ title: name, href: agentPath(name), icon: Bot }));
  function go({ href }: Place) {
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
        {(place: Place) => (
          <Autocomplete.Item key={place.href} value={place} onClick={() => go(place)}>
            <place.icon /> {place.title}
          </Autocomplete.Item>
        )}
      </Autocomplete.List>
    </Autocomplete.Root>
  );
}
