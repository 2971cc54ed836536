producers:
  typescript: clients/queues.ts
  python: clients/queues.py
