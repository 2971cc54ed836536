// Says that it is ready, waits for a line, enqueues for some milliseconds, and prints how many.
import { once } from "node:events";
import pg from "pg";
import { Client, type SendEmailParams } from "./queues.js";

const [perCall, milliseconds] = process.argv.slice(2).map(Number);
const pool = new pg.Pool({ connectionString: process.env["DATABASE_URL"] });
await pool.query("SELECT");
console.log("ready");
await once(process.stdin, "data");
let count = 0;
for (const end = performance.now() + milliseconds; performance.now() < end; count += perCall) {
  const email = (n: number): SendEmailParams => ({ userId: BigInt(n), recipient: `user${n}@example.com`, template: "digest", data: { n } });
  await new Client(pool).sendEmail.enqueueMany(Array.from({ length: perCall }, (_, i) => email(count + i)));
}
console.log(count);
