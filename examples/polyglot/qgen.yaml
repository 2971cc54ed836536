producers:
  typescript: web/queues.ts
  python: ml/queues.py
