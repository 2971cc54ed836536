namespace: mail
gen: internal/queues
app_schema:
  - ../db
types:
  send.layout: example.com/user/shop/time.Layout
  send.retries: example.com/user/shop/time.Count
