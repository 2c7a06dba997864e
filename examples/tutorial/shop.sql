CREATE TABLE customers (id int PRIMARY KEY, name varchar(40));
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, status text, total numeric(6, 2));
INSERT INTO customers VALUES (1, 'Harbour Books'), (2, 'Juniper Florists');
INSERT INTO orders VALUES (1, 1, 'placed', 84.50), (2, 2, 'placed', 56.00), (3, 1, 'placed', 9.48);
