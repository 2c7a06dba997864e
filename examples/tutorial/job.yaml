# The job of docs/tutorial.md: keeps the warehouse's orders equal to the shop's.
name: tutorial

source:
  type: kafka
  format: debezium-json
  bootstrap-servers: 127.0.0.1:19092
  topic-pattern: shop\.public\..*

target:
  url: jdbc:postgresql://127.0.0.1:15432/warehouse
  username: postgres

batch:
  timeout: 1s

tables:
  - name: public.*
    fields: {changed_at: $source-time}
