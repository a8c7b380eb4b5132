/** Security headers for the dashboard. The Worker and Pages differ only in the origins that they allow. */
export function pageHeaders(connectTo: string[]): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    `connect-src ${["'self'", ...connectTo].join(" ")}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return {
    "content-security-policy": policy.join("; "),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
  };
}

/** For the files under /app/assets/, whose names contain a hash of their content. */
export const IMMUTABLE_CACHE_CONTROL = "public, max-age=31536000, immutable";
