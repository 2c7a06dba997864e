CREATE TABLE IF NOT EXISTS staged (_id bigint, _after bigint, _source text, _line bigint, _delete boolean, _live boolean, _nulls varbit, c0 bigint, c1 text, c2 integer, _key text, _stale varbit, _lot int, _reason text) WITH (appendonly = false) DISTRIBUTED BY (c0 int8_ops);

DELETE FROM "shop"."orders" t
USING (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _delete) g
WHERE t."id" = g.c0::bigint;

UPDATE "shop"."orders" t
SET "region" = CASE WHEN get_bit(g._stale, 1) = 1 THEN t."region" ELSE coalesce(g.c1::text, t."region") END,
    "Odd ""name""" = CASE WHEN get_bit(g._nulls, 2) = 1 THEN NULL ELSE coalesce(g.c2::integer, t."Odd ""name""") END
FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live) g
WHERE t."id" = g.c0::bigint;

INSERT INTO "shop"."orders" ("id", "region", "Odd ""name""")
SELECT g.c0::bigint AS "id",
       coalesce(g.c1::text, CAST('north'::text AS text)) AS "region",
       g.c2::integer AS "Odd ""name"""
FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live) g
WHERE NOT EXISTS (SELECT 1 FROM (SELECT t."id" FROM "shop"."orders" t, (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live) g WHERE t."id" = g.c0::bigint OFFSET 0) t WHERE t."id" = g.c0::bigint);
