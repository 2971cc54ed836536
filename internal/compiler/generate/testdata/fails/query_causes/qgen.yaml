app_schema: db
