package dev.plumline.source.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.plumline.message.Message;
import dev.plumline.upstream.SourceDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The rows of queries, for a command that runs no Flink job. A thread of its own fetches a few
 * batches ahead, so the caller can give up on a server that hangs.
 */
public final class QueryReader implements AutoCloseable {
  private static final int ROWS_IN_BATCH = 1024;
  private static final int CHARACTERS_IN_BATCH = 1 << 19;
  private static final int BATCHES_AHEAD = 4;

  /** A statement, and the values of its parameters. The server gives a string its type. */
  public record Query(String sql, List<Object> values) {}

  /**
   * A row.
   *
   * @param width about how many characters it has
   * @param flaw why one of its values cannot be read
   */
  public record Row(Message.Fields fields, long width, @Nullable String flaw) {}

  /** The source failed. The message is the driver's, without any password. */
  public static class Unread extends SQLException {
    private static final long serialVersionUID = 1L;

    Unread(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  /** The source had not given all its rows by the deadline. */
  public static final class TooSlow extends Unread {
    private static final long serialVersionUID = 1L;

    TooSlow(String name) {
      super(name + " did not give its rows in time", null);
    }
  }

  private record Batch(List<Row> rows, boolean last, @Nullable Throwable failure) {}

  private final SourceDatabase database;
  private QueryConnection connection;

  public QueryReader(SourceDatabase database) {
    this.database = database;
    connection = new QueryConnection(database);
  }

  /**
   * Runs the queries one after another, each on the rows as they are then.
   *
   * @param name what they read, for origins and errors
   */
  public void read(
      String name,
      List<Query> queries,
      Instant deadline,
      ThrowingConsumer<List<Row>, SQLException> out)
      throws SQLException {
    BlockingQueue<Batch> batches = new ArrayBlockingQueue<>(BATCHES_AHEAD);
    QueryConnection own = connection;
    Thread fetcher = new Thread(() -> fetch(own, name, queries, batches), "plumline-fetch");
    fetcher.setDaemon(true);
    fetcher.start();
    boolean done = false;
    try {
      while (!done) {
        Batch batch = batches.poll(100, MILLISECONDS);
        if (Instant.now().isAfter(deadline)) {
          throw new TooSlow(name);
        }
        if (batch != null) {
          out.accept(rowsOf(batch, name));
          done = batch.last();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Unread("Reading " + name + " was interrupted", e);
    } finally {
      if (!done) {
        fetcher.interrupt();
        close();
      }
    }
  }

  private List<Row> rowsOf(Batch batch, String name) throws Unread {
    Throwable failure = batch.failure();
    if (failure == null) {
      return batch.rows();
    }
    String words =
        failure instanceof SQLException error ? database.describe(error) : failure.toString();
    throw new Unread("%s cannot be read from %s: %s".formatted(name, database, words), failure);
  }

  private void fetch(
      QueryConnection own, String name, List<Query> queries, BlockingQueue<Batch> batches) {
    try {
      Batch last = new Batch(List.of(), true, null);
      try {
        Connection open = connected(own);
        QueryRows rows = new QueryRows(false, database, own);
        for (Query query : queries) {
          rows.begin("0 " + name);
          fetch(open, query, rows, batches);
        }
        if (!database.autoCommit()) {
          open.rollback();
        }
      } catch (SQLException | RuntimeException | OutOfMemoryError e) {
        last = new Batch(List.of(), true, e);
      }
      batches.put(last);
    } catch (InterruptedException e) {
      own.closeConnection();
    }
  }

  private Connection connected(QueryConnection own) throws SQLException {
    boolean fresh = own.getConnection() == null;
    Connection open = own.getOrEstablishConnection();
    if (fresh && database.engine() == SourceDatabase.Engine.POSTGRESQL) {
      try (Statement statement = open.createStatement()) {
        // A policy that hides rows is then an error. They would pass for deleted ones.
        statement.execute(
            "SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'row_security'");
      }
    }
    open.setAutoCommit(database.autoCommit());
    return open;
  }

  private void fetch(Connection open, Query query, QueryRows rows, BlockingQueue<Batch> batches)
      throws SQLException, InterruptedException {
    try (PreparedStatement statement = open.prepareStatement(query.sql())) {
      int place = 0;
      for (Object value : query.values()) {
        if (value instanceof String && database.engine() == SourceDatabase.Engine.POSTGRESQL) {
          statement.setObject(++place, value, Types.OTHER);
        } else {
          statement.setObject(++place, value);
        }
      }
      statement.setFetchSize(QueryRows.firstFetch(database));
      ResultSet result = statement.executeQuery();
      List<Row> batch = new ArrayList<>();
      long characters = 0;
      while (result.next()) {
        Row row = rows.read(result);
        batch.add(row);
        characters += row.width();
        if (batch.size() == ROWS_IN_BATCH || characters >= CHARACTERS_IN_BATCH) {
          batches.put(new Batch(batch, false, null));
          batch = new ArrayList<>();
          characters = 0;
        }
      }
      batches.put(new Batch(batch, false, null));
    }
  }

  /** Cuts the connection. The next read makes another. */
  @Override
  public void close() {
    connection.closeConnection();
    connection = new QueryConnection(database);
  }
}
