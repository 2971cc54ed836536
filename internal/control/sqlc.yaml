version: "2"
sql:
  - engine: postgresql
    schema: schema
    queries: queries
    gen:
      go:
        package: gen
        out: gen
        sql_package: pgx/v5
        omit_unused_structs: true
        query_parameter_limit: 0
        overrides:
          - db_type: pg_catalog.interval
            go_type: time.Duration
