"""Uses the producer that the frozen project v2 was released with."""

import os

import psycopg
import queues

with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as conn:
    client = queues.Client(conn)
    group = client.mail.open_group()
    client.mail.enqueue_many([queues.MailParams(n=71), queues.MailParams(n=72)], group=group, metadata={"tenant": "acme"})
    client.mail.seal_group(group, client.alert.completion(queues.AlertParams(n=73, final_state="group")))
    client.turn.enqueue(queues.TurnParams(n=74, region="eu"))
    client.latest.enqueue(queues.LatestParams(n=75, note="first"))
    assert client.latest.enqueue(queues.LatestParams(n=75, note="second")).duplicate
    client.saga.signal_tip(client.saga.enqueue(queues.SagaParams(n=76)).id, queues.Paid(cents=77))
