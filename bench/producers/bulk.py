"""Says that it is ready, waits for a line, enqueues for some milliseconds, and prints how many."""

import os
import sys
import time

import psycopg

from queues import Client, SendEmailParams

per_call, milliseconds = map(int, sys.argv[1:])
client = Client(psycopg.connect(os.environ["DATABASE_URL"], autocommit=True))
print("ready", flush=True)
input()
count, end = 0, time.monotonic() + milliseconds / 1000
while time.monotonic() < end:
    numbers = range(count, count := count + per_call)
    client.send_email.enqueue_many(SendEmailParams(user_id=n, recipient=f"user{n}@example.com", template="digest", data={"n": n}) for n in numbers)
print(count, flush=True)
input()
