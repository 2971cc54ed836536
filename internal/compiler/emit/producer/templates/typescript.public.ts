/** A value of a json or jsonb column. There `null` is JSON's, and only `undefined` is SQL's NULL. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/** What became of a message. */
export interface Receipt {
  /** That of the message or, for a duplicate, of its twin. It is zero if the twin finished before it could be looked up. */
  id: bigint;
  /** Whether the queue already held a message with the same unique key. */
  duplicate: boolean;
}

export interface ClientOptions {
  /** Whether to wake idle workers, which is the default. A transaction that has done so cannot be prepared. */
  notify?: boolean | undefined;
}

export interface EnqueueOptions {
  /** The messages are due after so many milliseconds. */
  delay?: number | undefined;
  /** They are due at this time. With `delay`, the later of the two applies. */
  at?: Date | string | undefined;
}

/** A call that qgen has refused. The database's own errors come as node-postgres gives them. */
export class QueueError extends Error {
  override name = "QueueError";
}

/** The queue has no message with that id, or no longer has. */
export class NoMessageError extends QueueError {
  override name = "NoMessageError";
}

/** A signal was for a run that has ended. */
export class EndedError extends QueueError {
  override name = "EndedError";
}

/** A message has finished with no result. */
export class UnsuccessfulError extends QueueError {
  override name = "UnsuccessfulError";
  readonly state: string;
  readonly lastError: string;

  constructor(id: bigint, state: string, lastError: string) {
    super(`message ${id} is ${state}${lastError && ": " + lastError}`);
    this.state = state;
    this.lastError = lastError;
  }
}

/** A message that is to be enqueued when a group has finished. The `completion` method of a queue's client makes one. */
export class Completion {
  readonly _queue: _Queue;
  readonly _params: object;
  readonly _metadata: _Options["metadata"];

  constructor(queue: _Queue, params: object, metadata?: _Options["metadata"]) {
    this._queue = queue;
    this._params = params;
    this._metadata = metadata;
  }
}
