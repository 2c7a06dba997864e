CREATE TABLE IF NOT EXISTS staged (_id bigint, _after bigint, _source text, _line bigint, _delete boolean, _live boolean, _nulls varbit, c0 bigint, c1 text, c2 integer, _key text, _stale varbit, _lot int, _reason text) WITH (appendonly = false) DISTRIBUTED REPLICATED;

DELETE FROM "shop"."orders" t
USING (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _delete AND _id + 0 = _id AND _after + 0 = _after) g
WHERE t."id" = g.c0::bigint
  AND (t."id" = ANY (ARRAY(SELECT DISTINCT g.c0::bigint FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _delete AND _id + 0 = _id AND _after + 0 = _after) g)) OR t."id" = ANY ('{}'));

INSERT INTO "shop"."orders" ("id", "region", "Odd ""name""", "added") OVERRIDING SYSTEM VALUE
SELECT g.c0::bigint,
       CASE WHEN get_bit(g._stale, 1) = 1 THEN t."region" ELSE coalesce(g.c1::text, t."region") END,
       CASE WHEN get_bit(g._nulls, 2) = 1 THEN NULL ELSE coalesce(g.c2::integer, t."Odd ""name""") END,
       t."added"
FROM "shop"."orders" t, (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g
WHERE t."id" = g.c0::bigint
  AND (t."id" = ANY (ARRAY(SELECT DISTINCT g.c0::bigint FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g)) OR t."id" = ANY ('{}'))
  AND (t."region" IS DISTINCT FROM CAST(CASE WHEN get_bit(g._stale, 1) = 1 THEN t."region" ELSE coalesce(g.c1::text, t."region") END AS text));

DELETE FROM "shop"."orders" t
USING (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g
WHERE t."id" = g.c0::bigint
  AND (t."id" = ANY (ARRAY(SELECT DISTINCT g.c0::bigint FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g)) OR t."id" = ANY ('{}'))
  AND (t."region" IS DISTINCT FROM CAST(CASE WHEN get_bit(g._stale, 1) = 1 THEN t."region" ELSE coalesce(g.c1::text, t."region") END AS text));

UPDATE "shop"."orders" t
SET "Odd ""name""" = CASE WHEN get_bit(g._nulls, 2) = 1 THEN NULL ELSE coalesce(g.c2::integer, t."Odd ""name""") END
FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g
WHERE t."id" = g.c0::bigint
  AND (t."id" = ANY (ARRAY(SELECT DISTINCT g.c0::bigint FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g)) OR t."id" = ANY ('{}'));

INSERT INTO "shop"."orders" ("id", "region", "Odd ""name""")
SELECT g.c0::bigint AS "id",
       coalesce(g.c1::text, CAST('north'::text AS text)) AS "region",
       g.c2::integer AS "Odd ""name"""
FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g
WHERE NOT EXISTS (SELECT 1 FROM (SELECT t."id" FROM "shop"."orders" t, (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g WHERE t."id" = g.c0::bigint
  AND (t."id" = ANY (ARRAY(SELECT DISTINCT g.c0::bigint FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND _live AND _id + 0 = _id AND _after + 0 = _after) g)) OR t."id" = ANY ('{}')) OFFSET 0) t WHERE t."id" = g.c0::bigint);
