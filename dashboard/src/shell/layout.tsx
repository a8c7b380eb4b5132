import { Component, type ReactNode, Suspense, useEffect } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { signOut } from "../api/credentials.ts";
import { feedStatus, useFeed } from "../api/feed.ts";
import { allows, useSession } from "../api/session.ts";
import { PAGES } from "../pages/index.ts";
import { Button } from "../ui/button.tsx";
import { Callout, Empty, ErrorCallout, Loading } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Sidebar } from "./sidebar.tsx";

export function Layout() {
  const { me, token } = useSession();
  const [path] = useLocation();
  const pages = PAGES.filter(({ need = "read" }) => allows(me, need));
  const start = pages.find(({ nav }) => nav);
  useFeed();
  useEffect(() => void (path && scrollTo(0, 0)), [path]);

  return (
    <div className="layout">
      <a className="skip button plain" href="#main">
        Skip to the page
      </a>
      <Sidebar pages={pages} />
      <main id="main" tabIndex={-1}>
        {token === null && (
          <Callout action={<Button onClick={() => signOut()}>Leave the preview</Button>}>
            This is a read-only preview: replies recorded from the demo, whose agents run on scripts with made-up
            prices.
          </Callout>
        )}
        {feedStatus.useValue() === "offline" && (
          <Callout tone="warn">Offline. What you see may be out of date; reconnecting…</Callout>
        )}
        <ErrorBoundary key={path}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {pages.map((page) => (
                <Route key={page.path} path={page.path} component={page.component} />
              ))}
              {start && (
                <Route path="/">
                  <Redirect to={start.path} replace />
                </Route>
              )}
              <Route component={NotFound} />
            </Switch>
          </Suspense>
        </ErrorBoundary>
      </main>
    </div>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Empty title="There is no such page, or this token may not see it">
        Most pages need the scope <code>read</code>. <Link href="/">Go to the start</Link>.
      </Empty>
    </Page>
  );
}

/** The usual cause is a missing chunk, because a deploy replaced it while this tab was open. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Page title="This page could not be shown">
        <ErrorCallout error={error} retry={() => location.reload()} />
      </Page>
    );
  }
}
