namespase: jobs
namespace: public
schema: ../schema
queries: gen/queries
package: my-gen
migrations: gose
migrations: goose
app_schema: [missing/*.sql, /etc/schema.sql, "db/**/*.sql"]
types:
  payload: example.com/shop/mail.Payload
  a.b: example.com/shop/mail.payload
  a.c: "*example.com/shop/mail.Payload"
  a.d: [x]
