/** For a schedule that fires only when a test says so. */
export const FAR_OFF = { at: "2099-01-01 09:00" };

/** An agent with one schedule, `tick`, and short ways to look at it. */
export async function scheduled(holdfast, schedule, config = {}, reply = "OK.") {
  const agent = await holdfast.agent({ ...config, schedules: { tick: schedule } }, reply);
  const path = `/v1/agents/${agent.name}/schedules/tick`;
  return {
    ...agent,
    path,
    state: async () => (await holdfast.list(`/v1/agents/${agent.name}/schedules`))[0],
    /** Oldest first. */
    slots: async () => (await holdfast.list(`${path}/slots`)).reverse(),
    alerts: () => holdfast.list(`/v1/alerts?agent=${agent.name}`),
    fire: async (body = {}, options = {}) => (await holdfast.http.post(`${path}/run`, body, options)).body,
    edit: (changed) => agent.configure({ schedules: { tick: changed } }),
    remove: () => holdfast.http.delete(`/v1/agents/${agent.name}`),
  };
}
