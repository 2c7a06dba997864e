package dev.plumline.mirror;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Holds a target against every table of a source PostgreSQL, with none of the job's own code. */
final class SourceComparison {
  private static final int MOST_SHOWN = 12;
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS);

  /** A column, with a domain looked through. */
  record SourceColumn(String table, String name, String type) {
    private String text() {
      String column = Sql.identifier(name);
      return switch (type) {
        case "hstore" -> "hstore_to_jsonb(" + column + ")::text";
        case "money" -> column + "::numeric::text";
        // The segments of Greenplum 6 would write too few digits.
        case "real", "double precision" -> column;
        default -> column + "::text";
      };
    }

    /** The same text for equal values, whichever type holds them. */
    private String canonical(String text) {
      return switch (type.replaceFirst("\\(.*\\)", "")) {
        case "real" -> Float.valueOf(text).toString();
        case "double precision" -> Double.valueOf(text).toString();
        case "numeric", "money" -> new BigDecimal(text).stripTrailingZeros().toPlainString();
        case "json", "jsonb", "hstore" -> json(text);
        case "inet" -> text.replaceFirst("/(32|128)$", "");
        case "bit" -> text.replace("true", "1").replace("false", "0");
        case "character" -> text.stripTrailing();
        default -> text;
      };
    }
  }

  private SourceComparison() {}

  /** Those of the users' tables. A partition is no table of its own. */
  static List<SourceColumn> columns(Postgres db) throws SQLException {
    try (Session session = db.session()) {
      return session.list(
          """
          SELECT format('%I.%I', n.nspname, c.relname), a.attname,
                 CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END
          FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
          WHERE c.relkind IN ('r', 'p') AND c.oid NOT IN (SELECT inhrelid FROM pg_inherits)
            AND n.nspname !~ '^(pg_|gp_|information_schema|plumline|debezium)' AND a.attnum > 0 AND NOT a.attisdropped
          ORDER BY 1, a.attnum""",
          row -> new SourceColumn(row.getString(1), row.getString(2), row.getString(3)));
    }
  }

  /**
   * The first values of these columns that one side has more often than the other, each with its
   * row's first value. A table or a column that the target lacks counts as empty or null.
   */
  static List<String> differences(Postgres source, Postgres target, Predicate<SourceColumn> which)
      throws SQLException {
    List<String> present = columns(target).stream().map(c -> c.table() + c.name()).toList();
    Map<String, Integer> surplus = new TreeMap<>();
    for (List<SourceColumn> table :
        columns(source).stream()
            .filter(which)
            .collect(Collectors.groupingBy(SourceColumn::table))
            .values()) {
      cells(source, table, table.stream().map(SourceColumn::text).toList())
          .forEach(cell -> surplus.merge(cell, -1, Integer::sum));
      List<String> mirrored =
          table.stream()
              .map(
                  column ->
                      present.contains(column.table() + column.name())
                          ? column.text().replace("hstore_to_jsonb", "")
                          : "NULL")
              .toList();
      if (!mirrored.get(0).equals("NULL")) {
        cells(target, table, mirrored).forEach(cell -> surplus.merge(cell, 1, Integer::sum));
      }
    }
    assertThat(surplus).as("the values compared").isNotEmpty();
    return surplus.entrySet().stream()
        .filter(cell -> cell.getValue() != 0)
        .limit(MOST_SHOWN)
        .map(cell -> "%.100s: %+d in the target".formatted(cell.getKey(), cell.getValue()))
        .toList();
  }

  private static List<String> cells(Postgres db, List<SourceColumn> table, List<String> texts)
      throws SQLException {
    String query =
        texts.stream().collect(joining(", ", "SELECT ", " FROM " + table.get(0).table()));
    try (Session session = db.session()) {
      session.execute("SET bytea_output = hex; SET extra_float_digits = 3");
      List<String> cells = new ArrayList<>();
      session
          .list(
              query,
              row -> {
                List<String> own = new ArrayList<>();
                for (SourceColumn column : table) {
                  String text = row.getString(own.size() + 1);
                  own.add(
                      "%s[%s].%s %s"
                          .formatted(
                              column.table(),
                              row.getString(1),
                              column.name(),
                              text == null ? "IS NULL" : "= " + column.canonical(text)));
                }
                return own;
              })
          .forEach(cells::addAll);
      return cells;
    }
  }

  private static String json(String text) {
    try {
      return JSON.writeValueAsString(JSON.readValue(text, Object.class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
