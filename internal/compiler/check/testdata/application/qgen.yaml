namespace: jobs
schema: declarations
app_schema: db
types:
  ship.parcel: example.com/shop/post.Parcel
