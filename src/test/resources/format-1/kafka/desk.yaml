name: desk
tables:
  - {name: tickets, from: tickets, order-by: stage}
  - {name: ticket_log, from: tickets, mode: copy, unknown-fields: ignore}
  - {name: stock, from: stock}
state: {ttl: never}
