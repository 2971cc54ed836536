// Drains no-op jobs with graphile-worker. It prints a line once they are enqueued,
// starts on a line of input, and prints another once all are committed as done.
import { once } from "node:events";
import { Logger, makeWorkerUtils, run } from "graphile-worker";

const [count, concurrentJobs, size] = process.argv.slice(2).map(Number);
const connectionString = process.env.DATABASE_URL;
const logger = new Logger(() => (level, text) => level === "error" && console.error(text));

const utils = await makeWorkerUtils({ connectionString, logger });
await utils.migrate();
for (let from = 0; from < count; from += 5000) {
  const length = Math.min(5000, count - from);
  await utils.addJobs(Array.from({ length }, (_, i) => ({ identifier: "task", payload: { n: from + i } })));
}
await utils.release();
console.log("filled");
await once(process.stdin, "data");

const { promise: handled, resolve } = Promise.withResolvers();
let left = count;
const runner = await run({
  logger,
  noHandleSignals: true,
  taskList: { task: () => void (--left === 0 && resolve()) },
  preset: {
    worker: { connectionString, concurrentJobs, maxPoolSize: 25, localQueue: { size }, completeJobBatchDelay: 0, failJobBatchDelay: 0 },
  },
});
await handled;
await runner.stop(); // it writes the completions that are waiting
console.log("drained");
await once(process.stdin, "end");
