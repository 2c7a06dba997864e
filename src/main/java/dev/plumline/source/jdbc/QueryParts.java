package dev.plumline.source.jdbc;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.upstream.SourceDatabase;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.connector.jdbc.core.datastream.source.enumerator.splitter.SplitterEnumerator;
import org.apache.flink.connector.jdbc.core.datastream.source.split.CheckpointedOffset;
import org.apache.flink.connector.jdbc.core.datastream.source.split.JdbcSourceSplit;
import org.apache.flink.connector.jdbc.datasource.connections.JdbcConnectionProvider;
import org.jspecify.annotations.Nullable;

/**
 * Divides a job's queries into the parts that readers run. A part's id is its number in source
 * order, a space, and what origins call it.
 */
final class QueryParts implements SplitterEnumerator {
  private static final long serialVersionUID = 1L;

  private final JdbcInput input;
  private final SourceDatabase database;
  private final int partsPerQuery;
  private final ArrayList<JdbcSourceSplit> parts = new ArrayList<>();

  QueryParts(JdbcInput input, SourceDatabase database, int readers) {
    this.input = input;
    this.database = database;
    // More parts than readers even out gaps in the column's values.
    this.partsPerQuery = readers == 1 ? 1 : 2 * readers;
  }

  /** A query as one that can stand inside another. */
  static String bare(String query) {
    return query.replaceFirst("[\\s;]+$", "");
  }

  /** The {@code split-by} column as SQL, given a query's result. */
  static String splitColumn(Connection connection, ResultSetMetaData result, String written)
      throws SQLException {
    String name = written.replaceAll("^[\"`\\[]|[\"`\\]]$", "");
    List<String> labels = QueryRows.labels(result);
    int place = labels.indexOf(name);
    for (int i = 0; place < 0 && i < labels.size(); i++) {
      place = labels.get(i).equalsIgnoreCase(name) ? i : -1;
    }
    if (place < 0) {
      throw new SetupException(
          "source.split-by: the query's result has no column %s. It has: %s"
              .formatted(written, String.join(", ", labels)));
    }
    boolean whole =
        switch (result.getColumnType(place + 1)) {
          case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> true;
          case Types.NUMERIC, Types.DECIMAL -> result.getScale(place + 1) <= 0;
          default -> false;
        };
    if (!whole) {
      throw new SetupException(
          "source.split-by: column %s is %s; name an integer column, or leave split-by out"
              .formatted(written, result.getColumnTypeName(place + 1)));
    }
    String quote = connection.getMetaData().getIdentifierQuoteString().strip();
    return quote + labels.get(place).replace(quote, quote + quote) + quote;
  }

  /** Conditions of which exactly one holds for any value, be it null or outside the range. */
  static List<String> conditions(String column, BigInteger least, BigInteger greatest, int wanted) {
    BigInteger values = greatest.subtract(least).add(BigInteger.ONE);
    BigInteger count = values.min(BigInteger.valueOf(wanted));
    List<String> conditions = new ArrayList<>();
    BigInteger from = null;
    for (int part = 1; part < count.intValue(); part++) {
      BigInteger to = least.add(values.multiply(BigInteger.valueOf(part)).divide(count));
      conditions.add(
          from == null
              ? column + " < " + to + " OR " + column + " IS NULL"
              : column + " >= " + from + " AND " + column + " < " + to);
      from = to;
    }
    conditions.add(from == null ? "1 = 1" : column + " >= " + from);
    return conditions;
  }

  /** Does the work here, because the connector retries {@link #enumerateSplits} for ever. */
  @Override
  public void start(JdbcConnectionProvider unused) {
    List<String> queries = input.queries();
    for (int query = 0; query < queries.size(); query++) {
      String name = queries.size() == 1 ? "query" : "query " + (query + 1);
      List<String> statements = divide(bare(queries.get(query)));
      for (int part = 0; part < statements.size(); part++) {
        String id =
            parts.size() + " " + name + (statements.size() == 1 ? "" : " part " + (part + 1));
        parts.add(new JdbcSourceSplit(id, statements.get(part), null, new CheckpointedOffset()));
      }
    }
  }

  private List<String> divide(String query) {
    String splitBy = input.splitBy();
    if (splitBy == null || partsPerQuery == 1) {
      return List.of(query);
    }
    String from = " FROM (\n" + query + "\n) q";
    try (Connection connection = database.connect();
        PreparedStatement whole = connection.prepareStatement(query)) {
      String column = splitColumn(connection, whole.getMetaData(), splitBy);
      String sql = "SELECT min(" + column + "), max(" + column + ")" + from;
      try (PreparedStatement bounds = connection.prepareStatement(sql);
          ResultSet range = bounds.executeQuery()) {
        BigDecimal least = range.next() ? range.getBigDecimal(1) : null;
        if (least == null) {
          return List.of(query);
        }
        BigInteger greatest = range.getBigDecimal(2).toBigInteger();
        return conditions(column, least.toBigInteger(), greatest, partsPerQuery).stream()
            .map(condition -> "SELECT *" + from + " WHERE " + condition)
            .toList();
      }
    } catch (SQLException e) {
      throw new JobFailure(
          "Cannot find the range of %s in %s: %s"
              .formatted(splitBy, database, database.describe(e)),
          e);
    }
  }

  /** The parts are handed over once, in the connector's worker thread. */
  @Override
  public synchronized List<JdbcSourceSplit> enumerateSplits() {
    List<JdbcSourceSplit> all = List.copyOf(parts);
    parts.clear();
    return all;
  }

  @Override
  public synchronized boolean isAllSplitsFinished() {
    return parts.isEmpty();
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public List<String> lineageQueries() {
    return List.of();
  }

  @Override
  public @Nullable Serializable serializableState() {
    return null;
  }

  @Override
  public SplitterEnumerator restoreState(Serializable state) {
    throw new JobFailure("A query cannot be resumed; run the job again without saved state");
  }

  @Override
  public void close() {}
}
