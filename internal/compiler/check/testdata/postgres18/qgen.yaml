app_schema: db.sql
