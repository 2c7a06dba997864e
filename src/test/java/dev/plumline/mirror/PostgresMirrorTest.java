package dev.plumline.mirror;

import dev.plumline.db.Session;
import dev.plumline.mirror.SourceComparison.SourceColumn;
import dev.plumline.testing.DebeziumChain;
import dev.plumline.testing.Job;
import dev.plumline.testing.RandomTransactions;
import dev.plumline.testing.Registry;
import dev.plumline.verify.Finding;
import dev.plumline.verify.Mending;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A whole PostgreSQL goes through Debezium and Kafka into empty targets, one for each description
 * that a job may have of its source. Only the table {@code items} has its types propagated.
 */
class PostgresMirrorTest {
  private static final String TABLES =
      "batch: {timeout: 300ms}\ntables: [{name: '{schema}.*', evolve: true%s}]\n";

  private static final String SOURCE =
      """
      CREATE SCHEMA crm;
      CREATE DOMAIN crm.postcode AS varchar(8) CHECK (VALUE <> '');
      CREATE TABLE crm.people (
        id int PRIMARY KEY, name varchar(5) NOT NULL, nick text NOT NULL, fax text, visits int, owed numeric(6,2),
        weight real, born date, feels mood, post crm.postcode, "HomeTown" text);
      INSERT INTO crm.people VALUES
        (1, 'Ann', 'a', 'f1', 1, 1.25, 60.5, '1990-05-01', 'ok', 'AB1', 'Leeds'),
        (2, 'Bob', 'b', 'f2', 2, -2.50, 80.25, '1969-12-31', 'sad', NULL, NULL);
      CREATE TABLE crm.orders (region text, n int, note text, PRIMARY KEY (n, region));
      INSERT INTO crm.orders VALUES ('north', 1, 'a'), ('south', 1, 'b');
      CREATE TABLE crm.clicks (page int, who text, agent text);
      ALTER TABLE crm.clicks REPLICA IDENTITY FULL;
      INSERT INTO crm.clicks VALUES (1, 'ann', 'x'), (1, 'ann', 'x'), (2, NULL, 'y'), (3, 'bob', 'z');
      CREATE TABLE crm.carts (id int PRIMARY KEY, item text);
      INSERT INTO crm.carts VALUES (1, 'old'), (2, 'old'), (3, 'old')""";

  /** Each statement that changes a shape, and then rows that need it. */
  private static final String ALTERS =
      """
      ALTER TABLE crm.people ADD email text;
      UPDATE crm.people SET email = 'ann@example.org' WHERE id = 1;
      ALTER TABLE crm.people DROP fax;
      ALTER TABLE crm.people ALTER name TYPE varchar(40), ALTER visits TYPE bigint, ALTER id TYPE bigint,
        ALTER owed TYPE numeric(12,4), ALTER weight TYPE float8, ALTER born TYPE timestamp, ALTER nick DROP NOT NULL;
      ALTER TYPE mood ADD VALUE 'glad';
      INSERT INTO crm.people VALUES
        (5000000000, 'Christopher', NULL, 6000000000, 12345678.1234, 70.123456789012, '2001-02-03 04:05:06.789', 'glad', 'CD2', 'York', NULL);
      UPDATE crm.people SET id = 3 WHERE id = 1;
      CREATE TABLE crm.notes (id uuid PRIMARY KEY, body text, at timestamptz);
      INSERT INTO crm.notes VALUES (md5('1')::uuid, 'first', '2024-02-29 12:00+00');
      DELETE FROM crm.orders WHERE region = 'north';
      DELETE FROM crm.clicks WHERE ctid = (SELECT min(ctid) FROM crm.clicks WHERE page = 1);
      ALTER TABLE crm.clicks ADD ms int, DROP agent;
      UPDATE crm.clicks SET ms = 7 WHERE page = 2;
      DELETE FROM crm.clicks WHERE page = 3;
      INSERT INTO crm.carts VALUES (4, 'old');
      TRUNCATE crm.carts;
      INSERT INTO crm.carts VALUES (2, 'new'), (5, 'new');
      """;

  @RegisterExtension final DebeziumChain chain = new DebeziumChain();
  @RegisterExtension final Registry registry = new Registry();
  @RegisterExtension final Job bySchemas = new Job();
  @RegisterExtension final Job byAvro = new Job();
  @RegisterExtension final Job byUpstream = new Job();
  @RegisterExtension final Job byValues = new Job();

  private final SoftAssertions each = new SoftAssertions();

  @Test
  void emptyTargetsBecomeEqualToTheSourceAndFollowItsAlters() throws Exception {
    chain.create(RandomTransactions.tables() + ";" + SOURCE);
    String ordered = TABLES.formatted(", order-by: log-position");
    String bare = chain.schemalessSourceYaml("debezium: {decimals: base64, binary: base64}");
    bySchemas.define(chain.sourceYaml() + ordered).parallelism(2).start();
    byAvro.define(chain.avroSourceYaml(registry) + ordered).start();
    byUpstream.define(bare + TABLES.formatted("") + chain.upstreamYaml()).start();
    byValues.define(bare + TABLES.formatted("")).start();

    try (Session session = chain.source.session()) {
      RandomTransactions transactions =
          new RandomTransactions(session, new Random(13)).withoutAncientTimes();
      transactions.insertEveryValue(100);
      transactions.run(10);
      chain.start(
          Map.of(
              "interval.handling.mode", "string",
              "column.propagate.source.type", "public\\.items\\..*"));
      chain.until(chain::hasSnapshot);
      transactions.insertEveryValue(200);
      transactions.run(10);
    }
    assertEqualToTheSource();
    assertTypes();

    executeEach(ALTERS);
    assertEqualToTheSource();
    each.assertThat(byUpstream.db.rows("SELECT id, fax FROM crm.people"))
        .as("a column that the source dropped")
        .containsExactlyInAnyOrder("2|f2", "3|null", "5000000000|null");

    partitionsGoToTheirRoot();
    syncFillsWhatTheSourceChangedWithoutLoggingIt();
    each.assertAll();
  }

  private void partitionsGoToTheirRoot() throws Exception {
    executeEach(
        """
        CREATE TABLE crm.sales (id int, year int, total numeric(8,2), PRIMARY KEY (id, year)) PARTITION BY LIST (year);
        CREATE TABLE crm.sales_2024 PARTITION OF crm.sales FOR VALUES IN (2024);
        CREATE TABLE crm.sales_later PARTITION OF crm.sales DEFAULT;
        INSERT INTO crm.sales VALUES (1, 2024, 1.50), (2, 2024, 2.50), (3, 2025, 3.50);
        UPDATE crm.sales SET year = 2026 WHERE id = 2;
        """);
    chain.awaitCaughtUp(byUpstream);

    each.assertThat(differences(byUpstream, column -> true)).isEmpty();
    each.assertThat(byUpstream.db.rows("SELECT tablename FROM pg_tables WHERE tablename ~ 'sales'"))
        .containsExactly("sales");
  }

  private void syncFillsWhatTheSourceChangedWithoutLoggingIt() throws Exception {
    executeEach(
        """
        ALTER TABLE crm.carts ADD amount int DEFAULT 1;
        ALTER TABLE crm.carts RENAME item TO product;
        INSERT INTO crm.carts VALUES (6, 'newer', DEFAULT), (7, 'newer', NULL);
        """);
    chain.awaitCaughtUp(bySchemas, byUpstream);
    for (Job job : List.of(bySchemas, byUpstream)) {
      each.assertThat(job.db.rows("SELECT id, item, product, amount FROM crm.carts"))
          .containsExactlyInAnyOrder(
              "2|new|null|null", "5|new|null|null", "6|null|newer|1", "7|null|newer|null");
    }

    try (Mending mending = Mending.open(byUpstream.spec(), (what, rows) -> {})) {
      each.assertThat(mending.sync(Set::copyOf, false))
          .filteredOn(finding -> finding.verdict() != Finding.Verdict.EQUAL)
          .filteredOn(finding -> !finding.table().startsWith("debezium."))
          .extracting(finding -> finding.table() + " " + finding.verdict())
          .containsExactly("crm.carts MENDED");
    }
    each.assertThat(differences(byUpstream, column -> true)).isEmpty();
  }

  private void executeEach(String statements) {
    for (String statement : List.of(statements.split(";\n"))) {
      // Debezium itself fails on a date that it reads once its column is a timestamp.
      if (statement.contains(" TYPE timestamp")) {
        chain.awaitCaughtUp();
      }
      chain.execute(statement);
    }
  }

  private void assertEqualToTheSource() throws Exception {
    Map<String, Job> jobs =
        Map.of("schemas", bySchemas, "Avro", byAvro, "upstream", byUpstream, "values", byValues);
    chain.awaitCaughtUp(jobs.values().toArray(Job[]::new));
    for (Map.Entry<String, Job> named : jobs.entrySet()) {
      Job job = named.getValue();
      each.assertThat(job.db.rows("SELECT DISTINCT table_name, reason FROM plumline.rejects"))
          .as("rejects by %s", named.getKey())
          .isEmpty();
      each.assertThat(
              differences(job, job == byValues ? PostgresMirrorTest::isPlain : column -> true))
          .as("differences by %s", named.getKey())
          .isEmpty();
    }
  }

  private List<String> differences(Job job, Predicate<SourceColumn> which) throws SQLException {
    return SourceComparison.differences(chain.source, job.db, which);
  }

  private void assertTypes() throws SQLException {
    List<String> foreign = List.of("c_mood text", "big_hstore jsonb", "big_xml text");
    each.assertThat(otherTypes(byUpstream, "public.orders")).containsAll(foreign).hasSize(4);
    each.assertThat(otherTypes(byUpstream, "crm.people")).containsExactly("feels text");
    for (Job job : List.of(bySchemas, byAvro)) {
      each.assertThat(otherTypes(job, "public.items"))
          .isEqualTo(otherTypes(byUpstream, "public.orders"));
      each.assertThat(otherTypes(job, "crm.people"))
          .containsExactly("name text", "feels text", "post text");
    }
    each.assertThat(otherTypes(byValues, "crm.people"))
        .contains("id bigint", "name text", "weight numeric", "born bigint");
  }

  /** The columns that have another type than at the source. */
  private List<String> otherTypes(Job job, String table) throws SQLException {
    List<SourceColumn> source = SourceComparison.columns(chain.source);
    return SourceComparison.columns(job.db).stream()
        .filter(column -> column.table().equals(table) && !source.contains(column))
        .map(column -> column.name() + " " + column.type())
        .toList();
  }

  /** Whether JSON shows the values of its type as they are. */
  private static boolean isPlain(SourceColumn column) {
    return column
        .type()
        .matches(
            "smallint|bigint|integer|real|double precision|boolean|text|character[ \\w()]*|uuid|jsonb?|inet|mood|xml");
  }
}
