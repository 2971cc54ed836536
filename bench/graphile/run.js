// Handles no-op jobs with graphile-worker: a backlog, or those that some callers enqueue meanwhile.
// It prints a line once it is ready, starts on a line of input, and prints their number once all are committed as done.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, makeWorkerUtils, run } from "graphile-worker";

const [size, backlog, callers = 0, milliseconds = 0, bound = 0] = process.argv.slice(2).map(Number);
const connectionString = process.env.DATABASE_URL;
const logger = new Logger(() => (level, text) => level === "error" && console.error(text));
const together = (work) => Promise.all(Array.from({ length: callers }, work));

const utils = await makeWorkerUtils({ connectionString, logger, maxPoolSize: Math.max(callers, 2) });
await utils.migrate();
for (let from = 0; from < backlog; from += 5000) {
  const length = Math.min(5000, backlog - from);
  await utils.addJobs(Array.from({ length }, (_, i) => ({ identifier: "task", payload: { n: from + i } })));
}
await together(() => utils.withPgClient((client) => client.query("SELECT pg_sleep(0.5)"))); // opens the connections
console.log("ready");
await once(process.stdin, "data");

let [sent, handled] = [backlog, 0];
const end = performance.now() + milliseconds;
const runner = await run({
  logger,
  noHandleSignals: true,
  taskList: { task: () => void handled++ },
  preset: {
    worker: { connectionString, concurrentJobs: 24, maxPoolSize: 25, localQueue: { size }, completeJobBatchDelay: 0, failJobBatchDelay: 0 },
  },
});
await together(async () => {
  while (performance.now() < end) {
    await (sent - handled < bound ? utils.addJob("task", { n: sent++ }) : sleep(1));
  }
});
while (handled < sent) await sleep(5);
await runner.stop(); // it writes the completions that are waiting
console.log(sent);
await once(process.stdin, "end");
