import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import type { Page } from "../../../src/contract/fields.ts";
import type { Client, Item } from "../../../src/sdk/client/index.ts";
import type { JsonRoute, ListRoute, RequestArguments } from "../../../src/sdk/client/types.ts";
import { queryClient, refreshSoon } from "./query-client.ts";
import { useSession } from "./session.ts";

/** The part of a query's result that `Loaded` uses. */
export interface QueryResult<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

export interface PagedResult<Entry> extends QueryResult<Entry[]> {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
}

/** Fetches a route and keeps the result up to date. */
export function useApi<R extends JsonRoute>(route: R, ...options: RequestArguments<R>) {
  return useApiIf(true, route, ...options);
}

export function useApiIf<R extends JsonRoute>(enabled: boolean, route: R, ...options: RequestArguments<R>) {
  const { client } = useSession();
  return useQuery({ queryKey: [route, ...options], queryFn: () => client.request(route, ...options), enabled });
}

/** Fetches a list one page at a time. */
export function usePages<R extends ListRoute>(route: R, ...options: RequestArguments<R>): PagedResult<Item<R>> {
  const { client } = useSession();
  return useInfiniteQuery({
    queryKey: ["pages", route, ...options],
    queryFn: ({ pageParam }) => client.page(route, pageParam || undefined, ...options),
    initialPageParam: "",
    getNextPageParam: (page: Page<Item<R>>) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
}

/** Fetches every page of a short list, such as the agents or an agent's files. */
export function useAll<R extends ListRoute>(route: R, ...options: RequestArguments<R>): QueryResult<Item<R>[]> {
  const { client } = useSession();
  return useQuery({
    queryKey: ["all", route, ...options],
    async queryFn() {
      const items: Item<R>[] = [];
      for await (const item of client.items(route, ...options)) items.push(item);
      return items;
    },
  });
}

export const useAgents = () => useAll("GET /v1/agents", { query: { limit: 500 } });

/** A mutation that refetches the active queries when it settles. */
export function useAction<Result, Input = void>(act: (client: Client, input: Input) => Promise<Result>) {
  const { client } = useSession();
  return useMutation({
    mutationFn: (input: Input) => act(client, input),
    onSettled() {
      void queryClient.invalidateQueries();
      refreshSoon();
    },
  });
}
