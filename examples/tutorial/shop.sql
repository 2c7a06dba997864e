CREATE TABLE orders (id bigint PRIMARY KEY, customer text, status text, total numeric(10, 2));
INSERT INTO orders VALUES
  (1, 'Harbour Books', 'placed', 84.50),
  (2, 'Juniper Florists', 'placed', 56.00),
  (3, 'Millbrook School', 'placed', 371.48);
