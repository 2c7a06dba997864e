package dev.plumline.source.jdbc;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.SetupException;
import dev.plumline.db.Fault;
import dev.plumline.schema.Column;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.TypeCatalog;
import dev.plumline.upstream.SourceDatabase;
import dev.plumline.value.ColumnType;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Has the source database describe a job's queries, without running them. */
final class QueryCheck {
  /** The modifiers are PostgreSQL's, and only a decimal has one. */
  record Heading(
      List<String> names, List<String> types, List<Integer> modifiers, SourceShape shape) {
    /** Keeps the modifiers that another query has too, so that none of its values is rounded. */
    Heading agreedWith(Heading other) {
      return new Heading(
          names,
          types,
          IntStream.range(0, names.size())
              .mapToObj(
                  i -> modifiers.get(i).equals(other.modifiers.get(i)) ? modifiers.get(i) : -1)
              .toList(),
          shape);
    }
  }

  private QueryCheck() {}

  /** The result's columns. One of a type that the target lacks is text. */
  static List<Column> columns(JdbcInput input, SourceDatabase database, TypeCatalog target) {
    Heading result = describe(input, database);
    List<Column> columns = new ArrayList<>();
    try {
      for (int i = 0; i < result.names().size(); i++) {
        ColumnType type = type(target, result.types().get(i), result.modifiers().get(i));
        columns.add(new Column(result.names().get(i), type, null, Column.Filling.PLAIN));
      }
    } catch (SQLException e) {
      throw new SetupException(
          "Cannot look up the query's types in the target: " + Fault.describe(e), e);
    }
    return columns;
  }

  private static ColumnType type(TypeCatalog target, String name, int modifier)
      throws SQLException {
    try {
      return target.type(name, modifier);
    } catch (SQLException e) {
      if (String.valueOf(e.getSQLState()).matches("42...|3F000")) {
        return target.type("text", -1);
      }
      throw e;
    }
  }

  static Heading describe(JdbcInput input, SourceDatabase database) {
    try (Connection connection = database.connect()) {
      Heading first = null;
      for (String query : input.queries()) {
        Heading result = describe(input, database, connection, query);
        if (first != null && first.names().size() != result.names().size()) {
          throw new SetupException(
              "source.query: the first query gives %d columns, but this one gives %d: %s"
                  .formatted(first.names().size(), result.names().size(), query));
        }
        first = first == null ? result : first.agreedWith(result);
      }
      return requireNonNull(first);
    } catch (SQLException e) {
      throw new SetupException(
          "Cannot connect to the source %s: %s\nCheck source.url, source.username and source.password"
              .formatted(database, database.describe(e)),
          e);
    }
  }

  private static Heading describe(
      JdbcInput input, SourceDatabase database, Connection connection, String query) {
    try (PreparedStatement statement = connection.prepareStatement(QueryParts.bare(query))) {
      ResultSetMetaData result = statement.getMetaData();
      if (result == null || result.getColumnCount() == 0) {
        throw new SetupException(
            "source.query: this is not a valid query that gives rows: " + query);
      }
      if (statement.getParameterMetaData().getParameterCount() > 0) {
        throw new SetupException(
            "source.query: ? stands for a parameter, and there are none; write ?? for PostgreSQL's operator: "
                + query);
      }
      List<String> names = QueryRows.labels(result);
      List<String> types = new ArrayList<>();
      List<Integer> modifiers = new ArrayList<>();
      for (String name : names) {
        if (!input.positional() && Collections.frequency(names, name) > 1) {
          throw new SetupException(
              "source.query: the result has two columns named %s; rename one with AS"
                  .formatted(name));
        }
        int column = types.size() + 1;
        String type = ColumnText.of(database.engine(), ServerClock.UTC, result, column).type();
        types.add(type);
        // Other databases may hold more digits than their drivers say.
        boolean exact = database.engine() != SourceDatabase.Engine.OTHER;
        modifiers.add(exact && type.matches("_?numeric") ? decimal(result, column) : -1);
      }
      if (input.splitBy() != null) {
        String unused = QueryParts.splitColumn(connection, result, input.splitBy());
      }
      return new Heading(names, types, modifiers, QueryRows.shape(database.engine(), result));
    } catch (SQLException e) {
      throw new SetupException(
          "source.query: %s refuses it: %s\n%s"
              .formatted(database, database.describe(e), query.strip()),
          e);
    }
  }

  private static int decimal(ResultSetMetaData result, int column) throws SQLException {
    int digits = result.getPrecision(column);
    int scale = result.getScale(column);
    return digits > 0 && scale >= 0 && scale <= digits ? (digits << 16 | scale) + 4 : -1;
  }
}
