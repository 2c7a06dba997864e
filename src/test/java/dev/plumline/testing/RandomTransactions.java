package dev.plumline.testing;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Changes two tables of many types at random. {@code orders} logs only the key of an old row, as
 * tables do by default, and {@code items} logs all of it.
 */
public final class RandomTransactions {
  public static final List<String> TABLES = List.of("orders", "items");

  /** A type, then the values that it may get, in which # is a random number of up to 4 digits. */
  private static final String SMALL =
      """
      smallint | # | -32768
      bigint | # * 1000000007::bigint | 9223372036854775807
      numeric(12,3) | -#.125 | 0
      numeric | #.000000000000000000001 | -1e30
      money | #.25 | -0.99
      real | # / 7.0 | 'NaN' | '-Infinity'
      float8 | # / 7.0 | 1e-300
      boolean | true | false
      char(6) | '#' | ''
      varchar(30) | 'a,"#"' | 'NULL'
      text | E'合😀\\n\\t\\\\N #' | ''
      bytea | '\\x00ff' | ''
      bit(1) | '1' | '0'
      bit(12) | #::bit(12)
      date | date '1960-01-01' + # | '0044-03-15 BC' | 'infinity' | '-infinity'
      time | '23:59:59.#' | '24:00'
      time(3) | '00:00:01.#'
      timetz | '10:00:00.#+00'
      timestamp | '1969-12-31 23:59:59.#' | '0044-03-15 12:00 BC' | 'infinity' | '-infinity'
      timestamp(3) | '2024-02-29 12:00:00.#' | 'infinity'
      timestamptz | '2024-10-27 02:30:00.#+02' | '0001-06-01 00:00+00 BC' | '12345-01-01 00:00+00' | 'infinity' | '-infinity'
      interval | '1 year 2 mons # days 04:05:06.789' | '-00:00:00.5'
      uuid | md5('#')::uuid
      json | '{"b": #,  "a": [null]}' | '"text"'
      jsonb | '{"n": #.50}' | 'null'
      inet | '192.0.2.1/24' | '2001:db8::#'
      macaddr | '08:00:2b:01:02:03'
      point | point(#, -0.5)
      int4range | int4range(-1, #)
      mood | 'sad' | 'ok'
      int[] | '{#,NULL}' | '{}'
      text[] | ARRAY['a,"#"', NULL, 'NULL', '']
      numeric(8,2)[] | '{#.50,NULL}'
      date[] | '{2024-02-29,1969-12-31}'
      timestamp[] | '{"2024-02-29 12:00:00.#"}'
      """;

  /** A type, and a value made of the numbers n that is large enough to be stored out of line. */
  private static final String LARGE =
      """
      text | string_agg(n::text, ' ')
      bytea | string_agg(n::text, ' ')::bytea
      jsonb | jsonb_agg(n)
      hstore | hstore(array_agg(n::text), array_agg(n::text))
      text[] | array_agg(n::text)
      varchar[] | array_agg(n::text)
      int[] | array_agg(n)
      bigint[] | array_agg(n)
      uuid[] | array_agg(md5(n::text)::uuid)
      bytea[] | array_agg(int4send(n))
      jsonb[] | array_agg(to_jsonb(n))
      date[] | array_agg(date '2000-01-01' + n)
      xml | xmlelement(name a, string_agg(n::text, ' '))
      """;

  private record Column(String name, String type, List<String> values, boolean large) {
    static Column of(String line, boolean large) {
      List<String> parts = List.of(line.split(" \\| ", -1));
      String name = parts.get(0).replace("[]", "_array").replaceAll("\\W", "_");
      return new Column(
          (large ? "big_" : "c_") + name, parts.get(0), parts.subList(1, parts.size()), large);
    }
  }

  private static final List<Column> COLUMNS =
      Stream.concat(
              SMALL.lines().map(line -> Column.of(line, false)),
              LARGE.lines().map(line -> Column.of(line, true)))
          .toList();

  private final Session session;
  private final Random random;
  private boolean ancient = true;

  public RandomTransactions(Session session, Random random) {
    this.session = session;
    this.random = random;
  }

  /** Leaves out the years that Debezium's counts can show only with a schema. */
  public RandomTransactions withoutAncientTimes() {
    ancient = false;
    return this;
  }

  public static String tables() {
    return """
        CREATE EXTENSION hstore;
        CREATE TYPE mood AS ENUM ('sad', 'ok');
        CREATE TABLE orders (id int PRIMARY KEY, %s);
        ALTER TABLE orders %s;
        CREATE TABLE items (LIKE orders INCLUDING ALL);
        ALTER TABLE items REPLICA IDENTITY FULL"""
        .formatted(
            COLUMNS.stream().map(c -> c.name() + " " + c.type()).collect(joining(", ")),
            COLUMNS.stream()
                .filter(Column::large)
                .map(c -> "ALTER " + c.name() + " SET STORAGE EXTERNAL")
                .collect(joining(", ")));
  }

  /** A query with a row for each value of a table. */
  public static String cells(String table) {
    return """
        SELECT id, name, left(value, 60), md5(value)
        FROM %s, LATERAL (VALUES %s) cell (name, value)"""
        .formatted(
            table,
            COLUMNS.stream()
                .map(c -> "('%1$s', %1$s::text)".formatted(c.name()))
                .collect(joining(", ")));
  }

  /** Inserts rows that between them have every value of every column. */
  public void insertEveryValue(int firstId) throws SQLException {
    int rows = COLUMNS.stream().mapToInt(column -> column.values().size()).max().orElseThrow();
    for (int row = 0; row < rows; row++) {
      int choice = row;
      session.execute(insert("orders", firstId + row, column -> value(column, choice)));
    }
  }

  public void run(int transactions) throws SQLException {
    for (int i = 0; i < transactions; i++) {
      session.execute("BEGIN");
      for (int left = 1 + random.nextInt(5); left > 0; left--) {
        session.execute(statement(TABLES.get(random.nextInt(TABLES.size()))));
      }
      session.execute(random.nextInt(6) == 0 ? "ROLLBACK" : "COMMIT");
    }
  }

  private String statement(String table) {
    int id = 1 + random.nextInt(20);
    return switch (random.nextInt(10)) {
      case 0, 1, 2, 3 -> insert(table, id, this::value);
      case 4 -> "DELETE FROM %s WHERE id = %d".formatted(table, id);
      // Without the whole old row, a large value that a key change leaves alone is not logged.
      case 5 ->
          "UPDATE %1$s SET id = %2$d%3$s WHERE id = %4$d AND %2$d NOT IN (SELECT id FROM %1$s)"
              .formatted(
                  table,
                  1 + random.nextInt(20),
                  assignments(column -> column.large() && table.equals("orders")),
                  id);
      default ->
          "UPDATE %s SET id = id%s WHERE id BETWEEN %d AND %d"
              .formatted(table, assignments(column -> random.nextInt(5) == 0), id, id + 2);
    };
  }

  private static String insert(String table, int id, Function<Column, String> value) {
    return "INSERT INTO %s VALUES (%d, %s) ON CONFLICT DO NOTHING"
        .formatted(table, id, COLUMNS.stream().map(value).collect(joining(", ")));
  }

  private String assignments(Predicate<Column> changed) {
    return COLUMNS.stream()
        .filter(changed)
        .map(column -> ", " + column.name() + " = " + value(column))
        .collect(joining());
  }

  private String value(Column column) {
    return random.nextInt(8) == 0 ? "NULL" : value(column, random.nextInt(column.values().size()));
  }

  private String value(Column column, int choice) {
    String value = column.values().get(choice % column.values().size());
    value = ancient ? value : value.replace(" BC'", "'");
    int number = random.nextInt(10_000);
    return column.large()
        ? "(SELECT %s FROM generate_series(%d, %d) n)".formatted(value, number, number + 600)
        : "(%s)::%s".formatted(value.replace("#", Integer.toString(number)), column.type());
  }
}
