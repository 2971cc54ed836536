namespace: other
migrations: golang-migrate
