# The job of docs/tutorial.md: keeps the database warehouse equal to the database shop.
name: tutorial
source:
  type: kafka
  format: debezium-json
  bootstrap-servers: 127.0.0.1:19092
  topic-pattern: shop\..*
upstream: {url: "jdbc:postgresql://127.0.0.1:15432/shop", username: postgres}
target: {url: "jdbc:postgresql://127.0.0.1:15432/warehouse", username: postgres}
batch: {timeout: 1s}
tables:
  - name: "{schema}.*"
    evolve: true
