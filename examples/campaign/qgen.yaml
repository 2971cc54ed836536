app_schema:
  - app/schema.sql
