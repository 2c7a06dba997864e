package dev.plumline.mirror;

import static java.util.stream.Collectors.joining;

import dev.plumline.testing.Chain;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/**
 * Statements that change a source PostgreSQL's rows and shapes at random. The log does not show
 * what a default or a rename does to stored rows, so those are followed by an update of all rows.
 * No date becomes a timestamp, since Debezium itself can fail on that.
 */
final class RandomMigrations {
  private static final int MOST_TABLES = 8;
  private static final int IDS = 25;

  /**
   * A type, a value that only it and the later ones of its line hold, and so on. # is a random
   * number of up to three digits.
   */
  private static final List<List<String>> LADDERS =
      """
      smallint | # | int | # * 100000 | bigint | # * 10000000000 | numeric(24,2) | #.25 | numeric | # + 1e30
      numeric(5,1) | #.5 | numeric(9,3) | -#.125 | numeric(20,8) | #.00000001
      varchar(3) | '#' | varchar(12) | 'a "#", b' | text | repeat(E'合\\n#', 9)
      real | # / 8.0 | float8 | # / 7.0
      date | date '1969-01-01' + #
      timestamp(0) | timestamp '2024-02-29 01:02:03' + interval '# s' | timestamp | '2024-02-29 01:02:03.000#'
      int | -# | text | 'no number #'
      boolean | # % 2 = 0
      timestamptz | '2024-10-27 02:30:00.#+02'
      uuid | md5('#')
      jsonb | '{"n": [#]}'
      bytea | int4send(#)
      int[] | '{#,NULL}' | bigint[] | '{#0000000000}'
      """
          .lines()
          .map(line -> List.of(line.split(" \\| ", -1)))
          .toList();

  private static final class Table {
    String name;
    boolean keyed;
    boolean longKey;

    /** By column: what is left of its ladder. */
    final Map<String, List<String>> columns = new LinkedHashMap<>();
  }

  private final Random random;
  private final List<Table> tables = new ArrayList<>();
  private int names;

  RandomMigrations(Random random) {
    this.random = random;
  }

  /** One or more statements, of which about a fifth change a shape. */
  String next() {
    if (tables.size() < 4 || (tables.size() < MOST_TABLES && random.nextInt(40) == 0)) {
      return create();
    }
    Table table = pick(tables);
    return random.nextInt(5) == 0 ? alter(table) : write(table);
  }

  private String create() {
    Table table = new Table();
    String schema = "s" + random.nextInt(2);
    table.name = schema + ".t" + names++ + (tables.size() % 4 == 2 ? Chain.ORDERED : "");
    table.keyed = tables.size() % 4 < 2;
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      table.columns.put("c" + names++, pick(LADDERS));
    }
    tables.add(table);
    return "CREATE SCHEMA IF NOT EXISTS %s; CREATE TABLE %s (id int %s%s); ALTER TABLE %2$s REPLICA IDENTITY %s"
        .formatted(
            schema,
            table.name,
            table.keyed ? "PRIMARY KEY" : "",
            each(table, column -> column + " " + table.columns.get(column).get(0)),
            table.keyed && random.nextBoolean() ? "DEFAULT" : "FULL");
  }

  private String write(Table table) {
    String id = id(table);
    return switch (random.nextInt(8)) {
      case 0 -> "DELETE FROM %s WHERE id = %s".formatted(table.name, id);
      case 1 ->
          "UPDATE %1$s SET id = %2$s WHERE id = %3$s AND %2$s NOT IN (SELECT id FROM %1$s)"
              .formatted(table.name, id(table), id);
      case 2, 3 ->
          "UPDATE %s SET id = id%s WHERE id BETWEEN %s AND %3$s + 5"
              .formatted(
                  table.name,
                  each(table, c -> c + " = " + (random.nextBoolean() ? value(table, c) : c)),
                  id);
      default ->
          "INSERT INTO %s (id%s) SELECT %s + n%s FROM generate_series(0, 2) n ON CONFLICT DO NOTHING"
              .formatted(
                  table.name, each(table, c -> c), id, each(table, column -> value(table, column)));
    };
  }

  private String alter(Table table) {
    String alter = "ALTER TABLE " + table.name;
    String touch = "; UPDATE " + table.name + " SET id = id";
    String column = pick(List.copyOf(table.columns.keySet()));
    List<String> ladder = table.columns.get(column);
    String fresh = "c" + names++;
    int kind = random.nextInt(12);
    if (kind < 5 && ladder.size() > 2) {
      table.columns.put(column, ladder.subList(2, ladder.size()));
      return "%s ALTER %s TYPE %s; %s".formatted(alter, column, ladder.get(2), write(table));
    }
    if (kind == 5 && table.columns.size() > 1) {
      table.columns.remove(column);
      return alter + " DROP " + column;
    }
    // Without a key, a truncate and a new column need the order of one partition.
    boolean ordered = table.keyed || table.name.endsWith(Chain.ORDERED);
    if (kind == 6 && ordered) {
      return "TRUNCATE " + table.name;
    }
    if (kind == 7 && !table.longKey) {
      table.longKey = true;
      return alter + " ALTER id TYPE bigint";
    }
    // Without a key, a row that has changed unseen cannot be found again.
    if (kind == 8 && table.keyed) {
      table.columns.put(fresh, table.columns.remove(column));
      return alter + " RENAME " + column + " TO " + fresh + touch;
    }
    if (!ordered) {
      return write(table);
    }
    table.columns.put(fresh, pick(LADDERS));
    String add = alter + " ADD " + fresh + " " + table.columns.get(fresh).get(0);
    return kind == 9 && table.keyed ? add + " DEFAULT " + value(table, fresh) + touch : add;
  }

  private String id(Table table) {
    return (table.longKey && random.nextBoolean() ? "5000000000 + " : "") + random.nextInt(IDS);
  }

  private String value(Table table, String column) {
    List<String> ladder = table.columns.get(column);
    String value = ladder.get(1).replace("#", Integer.toString(random.nextInt(1000)));
    return "(%s)::%s".formatted(random.nextInt(6) == 0 ? "NULL" : value, ladder.get(0));
  }

  private static String each(Table table, Function<String, String> text) {
    return table.columns.keySet().stream()
        .map(column -> ", " + text.apply(column))
        .collect(joining());
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
