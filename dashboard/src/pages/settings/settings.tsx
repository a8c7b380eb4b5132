import type { ComponentType } from "react";
import { useParams } from "wouter";
import type { Settings } from "../../../../src/contract/settings.ts";
import { useApi } from "../../api/hooks.ts";
import { allows, type Permission, useSession } from "../../api/session.ts";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { Page, Tabs } from "../../ui/page.tsx";
import { Audit } from "./audit.tsx";
import { Destinations } from "./destinations.tsx";
import { General } from "./general.tsx";
import { Prices } from "./prices.tsx";
import { Providers } from "./providers.tsx";
import { Secrets } from "./secrets.tsx";
import { Tokens } from "./tokens.tsx";

const TABS: { path: string; title: string; Component: ComponentType<{ settings: Settings }>; need?: Permission }[] = [
  { path: "", title: "General", Component: General },
  { path: "providers", title: "Providers", Component: Providers },
  { path: "prices", title: "Prices", Component: Prices },
  { path: "alerts", title: "Alerts", Component: Destinations },
  { path: "secrets", title: "Secrets", Component: Secrets, need: "admin" },
  { path: "tokens", title: "Tokens", Component: Tokens, need: "admin" },
  { path: "audit", title: "Audit log", Component: Audit, need: "admin" },
];

export default function SettingsPage() {
  const { me } = useSession();
  const { tab = "" } = useParams<{ tab?: string }>();
  const tabs = TABS.filter(({ need = "read" }) => allows(me, need));
  const current = tabs.find(({ path }) => path === tab);
  return (
    <Page title="Settings">
      <Tabs
        tabs={tabs.map(({ path, title }) => ({ title, href: `/settings${path && `/${path}`}` }))}
        current={current?.title}
      />
      <Loaded from={useApi("GET /v1/settings")}>
        {(settings) =>
          current ? (
            <current.Component settings={settings} />
          ) : (
            <Empty title="There is no such tab, or this token may not see it" />
          )
        }
      </Loaded>
    </Page>
  );
}
