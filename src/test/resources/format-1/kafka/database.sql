CREATE SCHEMA plumline;
CREATE TYPE public.stage AS ENUM (
    'new',
    'open',
    'done'
);
CREATE TABLE plumline.commits (
    job text NOT NULL,
    number bigint NOT NULL,
    token text NOT NULL,
    run text NOT NULL,
    bounded boolean NOT NULL,
    checkpoint bigint NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    records bigint NOT NULL,
    skipped bigint NOT NULL,
    unreadable bigint NOT NULL
);
ALTER TABLE ONLY plumline.commits REPLICA IDENTITY FULL;
CREATE TABLE plumline.exports (
    job text NOT NULL,
    table_name text NOT NULL,
    prefix text NOT NULL,
    path text NOT NULL,
    format text NOT NULL,
    columns text NOT NULL
);
ALTER TABLE ONLY plumline.exports REPLICA IDENTITY FULL;
CREATE TABLE plumline.jobs (
    job text NOT NULL,
    run text NOT NULL,
    submitted bigint NOT NULL,
    tables text[] NOT NULL
);
ALTER TABLE ONLY plumline.jobs REPLICA IDENTITY FULL;
CREATE TABLE plumline.plumline_format (
    version integer NOT NULL
);
CREATE TABLE plumline.rejects (
    job text NOT NULL,
    table_name text,
    origin text NOT NULL,
    reason text NOT NULL,
    record text,
    raw bytea,
    rejected_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY plumline.rejects REPLICA IDENTITY FULL;
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_06f41b5b937b148e_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text,
    c2 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_06f41b5b937b148e_1 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text,
    c2 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_88b46249a5c85f05_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _file bigint,
    _part integer,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_88b46249a5c85f05_1 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _file bigint,
    _part integer,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_d9f71da5cf216b50_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 integer,
    c2 text,
    c3 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_06f41b5b937b148e_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text,
    c2 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_88b46249a5c85f05_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _file bigint,
    _part integer,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_d9f71da5cf216b50_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 integer,
    c2 text,
    c3 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_d9f71da5cf216b50_1 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 integer,
    c2 text,
    c3 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_6023e8d9fe83598a_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _file bigint,
    _part integer,
    _nulls bit varying,
    c0 integer,
    c1 text,
    c2 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_8476fa5cb86fbe6e_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_f7ee36f0f095bb9d_1 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_rejects_0 (
    _id bigint,
    _after bigint,
    table_name text,
    origin text,
    reason text,
    record text,
    raw bytea
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _file bigint,
    _part integer,
    _nulls bit varying,
    c0 integer,
    c1 text,
    c2 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c9219e496031e_8476fa5cb86fbe6e_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.stage_7aefe52d7006a05d_c9219e496031e_f7ee36f0f095bb9d_0 (
    _id bigint,
    _after bigint,
    _source text,
    _line bigint,
    _delete boolean,
    _live boolean,
    _nulls bit varying,
    c0 integer,
    c1 text
)
WITH (autovacuum_enabled='false');
CREATE TABLE plumline.table_commits (
    job text NOT NULL,
    number bigint NOT NULL,
    table_name text NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    millis bigint NOT NULL,
    records bigint NOT NULL,
    inserted bigint NOT NULL,
    updated bigint NOT NULL,
    deleted bigint NOT NULL,
    rejected bigint NOT NULL,
    dropped_fields bigint NOT NULL,
    warnings text[] NOT NULL
);
ALTER TABLE ONLY plumline.table_commits REPLICA IDENTITY FULL;
CREATE TABLE public.account_log (
    id integer,
    op text,
    origin text
);
CREATE TABLE public.accounts (
    id integer NOT NULL,
    owner text
);
CREATE TABLE public.notes (
    id integer NOT NULL,
    body text
);
CREATE TABLE public.stock (
    id integer NOT NULL,
    qty integer,
    note text,
    shelf text,
    CONSTRAINT stock_qty_check CHECK ((qty >= 0))
);
CREATE TABLE public.ticket_log (
    id integer,
    stage public.stage
);
CREATE TABLE public.tickets (
    id integer NOT NULL,
    stage public.stage,
    title text
);
INSERT INTO plumline.commits VALUES ('shop', 1, '20473396-09ce-40d9-be59-ce0b9fa2a9ea', '9219e496031e', false, 1, '2026-12-29 04:41:22.507211+00', 7, 0, 0);
INSERT INTO plumline.commits VALUES ('shop', 2, 'd4bf57e6-7515-46b9-9b46-146ecc7d50c9', '9219e496031e', false, 4, '2026-12-29 04:41:22.788392+00', 7, 0, 0);
INSERT INTO plumline.commits VALUES ('desk', 1, '8989833b-5169-4460-a22c-bdb08c1e5cd4', '84ea78bb54b7', false, 1, '2026-12-29 04:41:34.209859+00', 5, 0, 0);
INSERT INTO plumline.commits VALUES ('desk', 2, 'cfb3faf1-278b-498d-a87c-985084d26801', '84ea78bb54b7', false, 2, '2026-12-29 04:41:34.416029+00', 6, 0, 0);
INSERT INTO plumline.exports VALUES ('shop', 'public.accounts', '1', 's3://bucket/accounts/1/', 'json', '"id" integer, "owner" text, "_op" text, "_seq" bigint');
INSERT INTO plumline.exports VALUES ('shop', 'public.accounts', '2', 's3://bucket/accounts/2/', 'json', '"id" integer, "owner" text, "_op" text, "_seq" bigint');
INSERT INTO plumline.exports VALUES ('shop', 'public.accounts', '3', 's3://bucket/accounts/3/', 'json', '"id" integer, "owner" text, "_op" text, "_seq" bigint');
INSERT INTO plumline.exports VALUES ('shop', 'public.accounts', '5', 's3://bucket/accounts/5/', 'json', '"id" integer, "owner" text, "_op" text, "_seq" bigint');
INSERT INTO plumline.jobs VALUES ('shop', '9219e496031e', 1798519279181184, '{public.accounts,public.account_log,public.notes}');
INSERT INTO plumline.jobs VALUES ('shop', '3ff05c590ce3', 1798519283231566, '{public.accounts,public.account_log,public.notes}');
INSERT INTO plumline.jobs VALUES ('desk', '84ea78bb54b7', 1798519293601451, '{public.tickets,public.ticket_log,public.stock}');
INSERT INTO plumline.jobs VALUES ('desk', '3e46e08bb04d', 1798519295128672, '{public.tickets,public.ticket_log,public.stock}');
INSERT INTO plumline.plumline_format VALUES (1);
INSERT INTO plumline.rejects VALUES ('desk', 'public.stock', 'stock-0@1', 'new row for relation "stock" violates check constraint "stock_qty_check". Failing row contains (1, -1, came with the bad quantity, A).', '{"id":1,"qty":-1,"note":"came with the bad quantity","shelf":"A"}', NULL, '2026-12-29 04:41:34.412691+00');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_06f41b5b937b148e_0 VALUES (100012742847418040, 4, 'tickets-1@', 1, false, true, NULL, 3, 'open', 'three');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_06f41b5b937b148e_1 VALUES (100010722389457518, 5, 'tickets-0@', 2, false, true, NULL, 4, 'done', 'four');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_88b46249a5c85f05_0 VALUES (100011133483566056, 4, 'tickets-1@', 1, 0, 1, NULL, 3, 'open');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_88b46249a5c85f05_1 VALUES (100011204431874824, 5, 'tickets-0@', 2, 0, 1, NULL, 4, 'done');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c3e46e08bb04d_d9f71da5cf216b50_0 VALUES (100012768720491021, 4, 'stock-1@', 1, false, true, NULL, 2, 6, 'stored', 'A');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_06f41b5b937b148e_0 VALUES (100013715104481061, 0, 'tickets-1@', 0, false, true, NULL, 2, 'done', 'two');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_06f41b5b937b148e_0 VALUES (100013715104481062, 0, 'tickets-0@', 0, false, true, NULL, 1, 'open', 'one');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_06f41b5b937b148e_0 VALUES (100013715104481063, 0, 'tickets-0@', 1, false, true, NULL, 4, 'open', 'four');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_88b46249a5c85f05_0 VALUES (100010894503446419, 0, 'tickets-1@', 0, 0, 1, NULL, 2, 'done');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_88b46249a5c85f05_0 VALUES (100010894503446420, 0, 'tickets-0@', 0, 0, 1, NULL, 1, 'open');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_88b46249a5c85f05_0 VALUES (100010894503446421, 0, 'tickets-0@', 1, 0, 1, NULL, 4, 'open');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_d9f71da5cf216b50_0 VALUES (100003981198712468, 0, 'stock-0@', 0, false, true, NULL, 1, 5, 'stored', 'A');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_d9f71da5cf216b50_0 VALUES (100014293323656837, 0, 'stock-1@', 0, false, true, NULL, 2, 5, 'stored', 'A');
INSERT INTO plumline.stage_1dbe5a9290e2e893_c84ea78bb54b7_d9f71da5cf216b50_1 VALUES (100003989929572712, 1, 'stock-0@', 1, false, true, NULL, 1, -1, 'came with the bad quantity', 'A');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_6023e8d9fe83598a_0 VALUES (100011714368485032, 4, 'shop-1@', 3, 0, 1, NULL, 2, 'update', 'shop-1@3');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_6023e8d9fe83598a_0 VALUES (100004701754907553, 4, 'shop-0@', 3, 0, 1, NULL, 4, 'insert', 'shop-0@3');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_8476fa5cb86fbe6e_0 VALUES (100001823699037691, 4, 'shop-0@', 3, false, true, NULL, 4, 'four');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_8476fa5cb86fbe6e_0 VALUES (100001823699037692, 4, 'shop-1@', 3, false, true, NULL, 2, 'pending');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_f7ee36f0f095bb9d_1 VALUES (100000695034597529, 5, 'shop-0@', 5, true, false, NULL, 2, NULL);
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_f7ee36f0f095bb9d_1 VALUES (100013662027023921, 5, 'shop-0@', 4, false, true, NULL, 1, 'pending');
INSERT INTO plumline.stage_7aefe52d7006a05d_c3ff05c590ce3_rejects_0 VALUES (100000448344214429, 4, NULL, 'shop-1@4', 'the record is not valid JSON: Unrecognized token ''broken'': was expecting (JSON String, Number, Array, Object or token ''null'', ''true'' or ''false'')', 'broken', NULL);
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 VALUES (100011800151785353, 0, 'shop-2@', 0, 0, 1, NULL, 5, 'insert', 'shop-2@0');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 VALUES (100011800151785354, 0, 'shop-1@', 0, 0, 1, NULL, 2, 'insert', 'shop-1@0');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 VALUES (100011800151785355, 0, 'shop-1@', 1, 0, 1, NULL, 3, 'insert', 'shop-1@1');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 VALUES (100011800151785356, 0, 'shop-1@', 2, 0, 1, NULL, 3, 'delete', 'shop-1@2');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_6023e8d9fe83598a_0 VALUES (100001624341964067, 0, 'shop-0@', 0, 0, 1, NULL, 1, 'insert', 'shop-0@0');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_8476fa5cb86fbe6e_0 VALUES (100010810920664241, 0, 'shop-2@', 0, false, true, NULL, 5, 'quiet');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_8476fa5cb86fbe6e_0 VALUES (100002692778506095, 0, 'shop-0@', 0, false, true, NULL, 1, 'snapshot');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_8476fa5cb86fbe6e_0 VALUES (100002692778506096, 0, 'shop-1@', 0, false, true, NULL, 2, 'two');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_8476fa5cb86fbe6e_0 VALUES (100002692778506097, 0, 'shop-1@', 2, true, false, NULL, 3, NULL);
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_f7ee36f0f095bb9d_0 VALUES (100013357141868322, 0, 'shop-0@', 1, false, true, NULL, 1, 'first');
INSERT INTO plumline.stage_7aefe52d7006a05d_c9219e496031e_f7ee36f0f095bb9d_0 VALUES (100002309867577820, 0, 'shop-0@', 2, false, true, NULL, 2, 'first');
INSERT INTO plumline.table_commits VALUES ('shop', 1, 'public.account_log', '2026-12-29 04:41:22.508684+00', 72, 5, 5, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('shop', 1, 'public.accounts', '2026-12-29 04:41:22.508974+00', 72, 5, 3, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('shop', 1, 'public.notes', '2026-12-29 04:41:22.509207+00', 72, 2, 2, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('desk', 1, 'public.stock', '2026-12-29 04:41:34.21065+00', 18, 2, 2, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('desk', 1, 'public.ticket_log', '2026-12-29 04:41:34.210894+00', 18, 3, 3, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('desk', 1, 'public.tickets', '2026-12-29 04:41:34.21103+00', 18, 3, 3, 0, 0, 0, 0, '{}');
INSERT INTO plumline.table_commits VALUES ('desk', 2, 'public.stock', '2026-12-29 04:41:34.417271+00', 30, 3, 2, 0, 0, 1, 0, '{}');
INSERT INTO public.account_log VALUES (5, 'insert', 'shop-2@0');
INSERT INTO public.account_log VALUES (2, 'insert', 'shop-1@0');
INSERT INTO public.account_log VALUES (3, 'insert', 'shop-1@1');
INSERT INTO public.account_log VALUES (3, 'delete', 'shop-1@2');
INSERT INTO public.account_log VALUES (1, 'insert', 'shop-0@0');
INSERT INTO public.accounts VALUES (5, 'quiet');
INSERT INTO public.accounts VALUES (1, 'snapshot');
INSERT INTO public.accounts VALUES (2, 'two');
INSERT INTO public.notes VALUES (1, 'first');
INSERT INTO public.notes VALUES (2, 'first');
INSERT INTO public.stock VALUES (1, 5, 'stored', 'A');
INSERT INTO public.stock VALUES (2, 5, 'stored', 'A');
INSERT INTO public.ticket_log VALUES (2, 'done');
INSERT INTO public.ticket_log VALUES (1, 'open');
INSERT INTO public.ticket_log VALUES (4, 'open');
INSERT INTO public.tickets VALUES (2, 'done', 'two');
INSERT INTO public.tickets VALUES (1, 'open', 'one');
INSERT INTO public.tickets VALUES (4, 'open', 'four');
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stock
    ADD CONSTRAINT stock_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (id);
