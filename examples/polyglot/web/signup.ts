// Signs a user up, and enqueues the welcome in the same transaction.
import pg from "pg";
import { Client } from "./queues.js";

const pool = new pg.Pool({ connectionString: process.env["DATABASE_URL"] });
await pool.query("CREATE TABLE IF NOT EXISTS users (id bigserial PRIMARY KEY, email text NOT NULL)");

async function signUp(email: string): Promise<bigint> {
  const tx = await pool.connect();
  try {
    await tx.query("BEGIN");
    const { rows } = await tx.query("INSERT INTO users (email) VALUES ($1) RETURNING id", [email]);
    const receipt = await new Client(tx).sendEmail.enqueue({ userId: BigInt(rows[0].id), recipient: email, template: "welcome" });
    await tx.query("COMMIT");
    return receipt.id;
  } catch (error) {
    await tx.query("ROLLBACK");
    throw error;
  } finally {
    tx.release();
  }
}

const id = await signUp("ada@example.com");
const sent = await new Client(pool).sendEmail.awaitResult(id, AbortSignal.timeout(30_000));
console.log("the welcome went out as", sent.messageId);
await pool.end();
