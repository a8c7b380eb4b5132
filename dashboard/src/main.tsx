import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { BASE_PATH } from "./api/base-url.ts";
import { signInFromLink } from "./api/credentials.ts";
import { queryClient } from "./api/query-client.ts";
import { App } from "./shell/app.tsx";
import { applyTheme } from "./shell/theme.tsx";
import "./styles/index.css";

signInFromLink();
addEventListener("hashchange", signInFromLink);
// Pages answers every path with this page.
if (!location.pathname.startsWith(`${BASE_PATH}/app/`)) history.replaceState(null, "", `${BASE_PATH}/app/`);
applyTheme();

const root = document.getElementById("app");
if (!root) throw new Error("index.html has no #app.");
createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Router base={`${BASE_PATH}/app`}>
        <App />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
