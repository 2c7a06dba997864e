CREATE TABLE IF NOT EXISTS staged (_id bigint, _after bigint, _source text, _line bigint, _file bigint, _part int, _nulls varbit, c0 bigint, c1 text, c2 integer, _lot int, _reason text) WITH (appendonly = false) DISTRIBUTED RANDOMLY;

CREATE TABLE IF NOT EXISTS staged_rejects (_id bigint, _after bigint, table_name text, origin text, reason text, record text, raw bytea, note bigint, file bigint, line bigint, context bytea, _lot int, _reason text) WITH (appendonly = false) DISTRIBUTED RANDOMLY;

INSERT INTO "shop"."orders" ("id", "region", "Odd ""name""")
SELECT g.c0::bigint AS "id",
       coalesce(g.c1::text, CAST('north'::text AS text)) AS "region",
       g.c2::integer AS "Odd ""name"""
FROM (SELECT * FROM staged WHERE (_id BETWEEN 1 AND 9) AND true) g;
