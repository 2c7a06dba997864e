# Mirrors a whole MySQL into an empty database:  bin/plumline run examples/mirror/job.yaml
#
# changes.jsonl is Canal's feed of the databases shop and crm. Midway, shop.orders gets a new
# column, a longer status and a larger total. crm.visits has no key, and is truncated.
name: mirror

source:
  type: file
  format: canal-json
  path: changes.jsonl

target:
  url: embedded

tables:
  - name: "{schema}.*"           # each source table, in a schema named after its database
    evolve: true                 # makes and widens tables, and applies truncates
