package dev.plumline.mirror;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import dev.plumline.testing.Job;
import dev.plumline.testing.MariaDbChain;
import dev.plumline.verify.Finding;
import dev.plumline.verify.Mending;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A whole MariaDB goes through Debezium and Kafka into empty targets, one for each description that
 * a job may have of its source. The table {@code typed} has its types propagated, and its twin
 * {@code plain} has not.
 */
class MariaDbMirrorTest {
  private static final String TABLES =
      "batch: {timeout: 300ms}\ntables: [{name: '{schema}.*', evolve: true%s}]\n";

  /** A source's type and value, and the target's. The server's zone is five hours east of UTC. */
  private static final List<Sample> SAMPLES =
      """
      tinyint | -128 | smallint | -128
      tinyint unsigned | 255 | smallint | 255
      smallint unsigned | 65535 | integer | 65535
      mediumint | -8388608 | integer | -8388608
      int | -2147483648 | integer | -2147483648
      int unsigned | 4294967295 | bigint | 4294967295
      bigint | -9223372036854775808 | bigint | -9223372036854775808
      bigint unsigned | 18446744073709551615 | numeric(20,0) | 18446744073709551615
      decimal(30,10) | -12345678901234567890.0123456789 | numeric(30,10) | -12345678901234567890.0123456789
      float | 1.5 | real | 1.5
      double | -0.125 | double precision | -0.125
      bit(1) | 1 | boolean | true
      bit(10) | 5 | bit(10) | 0000000101
      year | 2155 | smallint | 2155
      char(4) | 'ab' | character varying(4) | ab
      varchar(9) | '合😀 "a",' | character varying(9) | 合😀 "a",
      mediumtext | 'NULL' | text | NULL
      enum('a','b c') | 'b c' | text | b c
      set('x','y','z') | 'z,x' | text | x,z
      binary(3) | x'00ff01' | bytea | \\x00ff01
      varbinary(9) | x'00ff' | bytea | \\x00ff
      blob | '' | bytea | \\x
      date | '1000-01-01' | date | 1000-01-01
      datetime | '1969-12-31 23:59:59' | timestamp without time zone | 1969-12-31 23:59:59
      datetime(3) | '2024-02-29 12:00:00.123' | timestamp(3) without time zone | 2024-02-29 12:00:00.123
      datetime(6) | '9999-12-31 23:59:59.999999' | timestamp(6) without time zone | 9999-12-31 23:59:59.999999
      timestamp(6) null | '2024-02-29 12:00:00.000001' | timestamp(6) with time zone | 2024-02-29 07:00:00.000001+00
      time | '838:59:59' | interval | 838:59:59
      time(3) | '-01:00:00.5' | interval | -01:00:00.5
      point | point(1, 2) | bytea | \\x000000000101000000000000000000f03f0000000000000040
      """
          .lines()
          .map(line -> line.split(" \\| ", -1))
          .map(parts -> new Sample(parts[0], parts[1], parts[2], parts[3]))
          .toList();

  private record Sample(String source, String value, String type, String stored) {
    String column() {
      return "c_" + source.replaceAll("\\W+", "_");
    }
  }

  @RegisterExtension final MariaDbChain chain = new MariaDbChain();
  @RegisterExtension final Job bySchemas = new Job();
  @RegisterExtension final Job byUpstream = new Job();
  @RegisterExtension final Job byValues = new Job();

  private final SoftAssertions each = new SoftAssertions();

  @Test
  void emptyTargetsBecomeEqualToTheSourceAndFollowItsAlters() throws Exception {
    chain.execute(
        """
        CREATE TABLE typed (id int PRIMARY KEY, %s);
        CREATE TABLE plain LIKE typed;
        CREATE DATABASE crm;
        CREATE TABLE crm.people (id int PRIMARY KEY, name varchar(5) NOT NULL, fax text, visits int,
          owed decimal(6,2), weight float, born date);
        INSERT INTO crm.people VALUES (1, 'Ann', 'f1', 1, 1.25, 60.5, '1990-05-01'), (2, 'Bob', 'f2', 2, -2.5, 80.25, NULL);
        CREATE TABLE crm.clicks (page int, who text);
        INSERT INTO crm.clicks VALUES (1, 'ann'), (1, 'ann'), (2, NULL);
        CREATE TABLE crm.carts (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;
        INSERT INTO crm.carts VALUES (1), (2), (3)"""
            .formatted(all(sample -> sample.column() + " " + sample.source())));
    insertSamples(1);
    String bare = chain.schemalessSourceYaml("debezium: {decimals: base64, binary: base64}");
    bySchemas.define(chain.sourceYaml() + TABLES.formatted(", order-by: log-position")).start();
    byUpstream.define(bare + TABLES.formatted("") + chain.upstreamYaml()).start();
    byValues.define(bare + TABLES.formatted("")).start();
    chain.start(
        Map.of(
            "column.propagate.source.type", "db\\.typed\\..*",
            "bigint.unsigned.handling.mode", "precise"));
    chain.until(chain::hasSnapshot);
    insertSamples(2);
    chain.awaitCaughtUp(bySchemas, byUpstream, byValues);
    assertSamples(byUpstream, "db.plain", true);
    assertSamples(bySchemas, "db.typed", true);
    assertSamples(bySchemas, "db.plain", false);

    chain.execute(
        """
        ALTER TABLE crm.people ADD email text, DROP fax, MODIFY id bigint, MODIFY name varchar(40) NULL,
          MODIFY visits bigint, MODIFY owed decimal(12,4), MODIFY weight double, MODIFY born datetime(3);
        INSERT INTO crm.people VALUES
          (5000000000, 'Christopher', 6000000000, 12345678.1234, 70.0009765625, '2001-02-03 04:05:06.789', 'c@example.org');
        UPDATE crm.people SET id = 3, name = NULL WHERE id = 2;
        CREATE TABLE crm.notes (id int PRIMARY KEY, body text);
        INSERT INTO crm.notes VALUES (1, 'first');
        ALTER TABLE crm.notes RENAME COLUMN body TO words, ADD stars int DEFAULT 3;
        INSERT INTO crm.notes VALUES (2, 'second', DEFAULT), (3, 'third', NULL);
        DELETE FROM crm.clicks WHERE page = 1 LIMIT 1;
        UPDATE crm.clicks SET who = 'bob' WHERE page = 2;
        INSERT INTO crm.carts VALUES (4);
        TRUNCATE crm.carts;
        INSERT INTO crm.carts VALUES (2), (5)""");
    chain.awaitCaughtUp(bySchemas, byUpstream, byValues);
    assertAltered();
    each.assertAll();

    try (Mending mending = Mending.open(byUpstream.spec(), (what, rows) -> {})) {
      assertThat(mending.verify(Set::copyOf))
          .filteredOn(finding -> finding.verdict() != Finding.Verdict.EQUAL)
          .as("the row that is older than its rename and default")
          .extracting(finding -> finding.table() + " " + finding.differences().columns())
          .containsExactly("crm.notes [words, stars]");
    }
  }

  private static String all(Function<Sample, String> text) {
    return SAMPLES.stream().map(text).collect(joining(", "));
  }

  private void insertSamples(int id) {
    for (String table : List.of("typed", "plain")) {
      chain.execute(
          "SET time_zone = '+05:00'; INSERT INTO %s VALUES (%d, %s); INSERT INTO %1$s (id) VALUES (-%2$d)"
              .formatted(table, id, all(Sample::value)));
    }
  }

  /** Rows come from the snapshot and from the log, each with every value and with none. */
  private void assertSamples(Job job, String table, boolean types) throws SQLException {
    String what = table + (job == bySchemas ? " by schemas" : " by upstream");
    try (Session session = job.db.session()) {
      session.execute("SET TIME ZONE 'UTC'; SET bytea_output = hex");
      for (Sample sample : SAMPLES) {
        String query = "SELECT %s::text FROM %s ORDER BY id".formatted(sample.column(), table);
        each.assertThat(session.list(query, row -> row.getString(1)))
            .as("%s in %s", sample.source(), what)
            .containsExactly(null, null, sample.stored(), sample.stored());
      }
    }
    if (types) {
      each.assertThat(SourceComparison.columns(job.db))
          .as(what)
          .filteredOn(column -> column.table().equals(table) && !column.name().equals("id"))
          .extracting(column -> column.type().replace("(0)", ""))
          .isEqualTo(SAMPLES.stream().map(Sample::type).toList());
    }
  }

  private void assertAltered() {
    for (Job job : List.of(bySchemas, byUpstream, byValues)) {
      assertRows(job, "DISTINCT table_name, reason FROM plumline.rejects");
      assertRows(
          job,
          "id, name, fax, visits, weight, email FROM crm.people",
          "1|Ann|f1|1|60.5|null",
          "3|null|null|2|80.25|null",
          "5000000000|Christopher|null|6000000000|70.0009765625|c@example.org");
      assertRows(
          job,
          "id, body, words, stars FROM crm.notes",
          "1|first|null|null",
          "2|null|second|3",
          "3|null|third|null");
      assertRows(job, "* FROM crm.clicks", "1|ann", "2|bob");
      assertRows(job, "* FROM crm.carts", "2", "5");
    }
    for (Job job : List.of(bySchemas, byUpstream)) {
      assertRows(
          job,
          "owed, born FROM crm.people",
          "1.2500|1990-05-01 00:00:00",
          "-2.5000|null",
          "12345678.1234|2001-02-03 04:05:06.789");
    }
  }

  private void assertRows(Job job, String query, String... rows) {
    each.assertThat(job.db.rows("SELECT " + query))
        .as(
            "%s by %s",
            query, job == bySchemas ? "schemas" : job == byValues ? "values" : "upstream")
        .containsExactlyInAnyOrder(rows);
  }
}
