# sh render.sh URL: prints the page's DOM, from a fresh profile that has no cookies or logins.
set -eu
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
trap 'exit 143' TERM

# As root, which is usual in a container, Chromium starts only without its sandbox.
if [ "$(id -u)" = 0 ]; then set -- --no-sandbox "$@"; fi

"${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
  --disable-background-networking --disable-component-update --log-level=3 \
  --user-data-dir="$profile" --virtual-time-budget=5000 --dump-dom "$@"
