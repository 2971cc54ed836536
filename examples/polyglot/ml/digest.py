"""Enqueues a digest for each of some users, behind any welcomes, and waits for the first."""

import datetime as dt
import os

import psycopg

from queues import Client, SendEmailParams

picks = {"ada@example.com": ["Engines", "Notes"], "alan@example.com": ["Machines"]}

with psycopg.connect(os.environ["DATABASE_URL"]) as conn:
    emails = Client(conn).send_email
    digests = [SendEmailParams(user_id=n, recipient=to, template="digest", data={"titles": titles}) for n, (to, titles) in enumerate(picks.items(), 1)]
    receipts = emails.enqueue_many(digests, priority=2)
    conn.commit()
    print("the first digest went out as", emails.await_result(receipts[0].id, timeout=dt.timedelta(seconds=30)).message_id)
