CREATE TABLE orders (
  id         bigint PRIMARY KEY,
  customer   text,
  status     text,
  total      numeric(10, 2) CHECK (total >= 0),
  changed_at timestamptz(0)
);
