/**
 * Blocks something until the test releases it, so that no test sleeps. The blocked side awaits `wait()`. The test
 * awaits `reached()` (or `reached(n)`, for n arrivals) and calls `open()`, after which everything passes.
 */
export function gate() {
  const opened = Promise.withResolvers();
  let nextArrival = Promise.withResolvers();
  let arrivals = 0;

  return {
    wait() {
      arrivals++;
      nextArrival.resolve();
      nextArrival = Promise.withResolvers();
      return opened.promise;
    },
    async reached(count = 1) {
      while (arrivals < count) await nextArrival.promise;
    },
    open: (value?) => opened.resolve(value),
    get arrivals() {
      return arrivals;
    },
  };
}
