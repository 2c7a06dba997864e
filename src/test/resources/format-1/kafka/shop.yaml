name: shop
tables:
  - name: accounts
    from: accounts
    order-by: log-position
    export: {path: "s3://bucket/accounts", prefix: "{id}", columns: [id, owner], roll: 1h}
  - {name: account_log, from: accounts, mode: copy, fields: {op: $op, origin: $origin}, unknown-fields: ignore}
  - {name: notes, from: notes}
state: {ttl: never}
