package dev.plumline.db;

import dev.plumline.config.SetupException;
import dev.plumline.config.TargetSpec;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection to the target. It is never swapped for another, so a transaction is whole or lost.
 */
public final class Session implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);
  private static final int COPY_CHUNK = 64 * 1024;

  private final Connection connection;
  private final Savepoints savepoints = new Savepoints(this);
  private int backend;
  private boolean commitUnanswered;
  private LocalSettings local = LocalSettings.NONE;

  /** Reads the current row of a result. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private Session(Connection connection) {
    this.connection = connection;
  }

  /** Connects, and runs the user's {@code session} SQL. */
  public static Session open(TargetSpec target) throws SQLException {
    Address address = Address.of(target.login());
    Session session = new Session(address.connectToTarget(Map.of()));
    try {
      // The driver sends the JVM's zone, which must change nothing.
      session.execute("SET TimeZone = 'UTC'");
      session.backend =
          Pooling.ownBackend(session.jdbc(), () -> address.connectToTarget(Map.of()), "target.url");
      session.execute("SET client_min_messages = error");
      for (String sql : target.session()) {
        session.executeSetting("target.session", sql);
      }
      return session;
    } catch (SQLException | RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** Connects to look at other sessions. It runs no SQL of the user's, and never waits for long. */
  static Session openToWatch(TargetSpec target, Duration answer) throws SQLException {
    String seconds = Long.toString(answer.toSeconds());
    Map<String, String> timeouts = Map.of("loginTimeout", seconds, "socketTimeout", seconds);
    return new Session(Address.of(target.login()).connectToTarget(timeouts));
  }

  /** Connects at the start of a command, when an absent database is not waited for. */
  public static Session openOrExplain(TargetSpec target) {
    try (Wait unused = Waits.UNLISTED.begin(Database.SUBJECT)) {
      return open(target);
    } catch (SQLException e) {
      throw new SetupException(
          "Cannot connect to %s: %s\nCheck target.url, target.username and target.password."
              .formatted(Address.of(target.login()), Fault.describe(e)),
          e);
    }
  }

  /** The id of its server process. The driver's own is a pooler's invention, if there is one. */
  int backend() {
    return backend;
  }

  /** The JDBC connection, for what this class does not offer. */
  public Connection jdbc() {
    return connection;
  }

  /** Runs SQL text as it is, and gives the number of rows that its first statement changed. */
  public long execute(String sql) throws SQLException {
    LOG.debug("{}", sql);
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
      return Math.max(0, statement.getLargeUpdateCount());
    }
  }

  /** Runs SQL from the job file. An error names the setting that it came from. */
  public void executeSetting(String setting, String sql) throws SQLException {
    try {
      execute(sql);
    } catch (SQLException e) {
      throw new SQLException(setting + " failed: " + Fault.describe(e), e.getSQLState(), e);
    }
  }

  /** Runs a statement with {@code ?} parameters, and gives the number of rows that it changed. */
  public long update(String sql, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement statement = prepare(sql, parameters)) {
      return statement.executeLargeUpdate();
    }
  }

  /** Runs a query. Without parameters, a {@code ?} in it is only text. */
  public <T> List<T> list(String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    each(sql, 0, row -> rows.add(reader.read(row)), parameters);
    return rows;
  }

  /** Hands over a query's rows. A transaction fetches so many at once, or all if that is 0. */
  public void each(
      String sql,
      int fetchSize,
      ThrowingConsumer<ResultSet, SQLException> reader,
      @Nullable Object... parameters)
      throws SQLException {
    boolean plain = parameters.length == 0;
    try (Statement statement = plain ? connection.createStatement() : prepare(sql, parameters)) {
      statement.setFetchSize(fetchSize);
      statement.setEscapeProcessing(false);
      ResultSet rows =
          plain ? statement.executeQuery(sql) : ((PreparedStatement) statement).executeQuery();
      while (rows.next()) {
        reader.accept(rows);
      }
    }
  }

  /** The same for a query that gives a key and a value in each row. It keeps their order. */
  public <K, V> Map<K, V> map(
      String sql, RowReader<K> key, RowReader<V> value, @Nullable Object... parameters)
      throws SQLException {
    Map<K, V> rows = new LinkedHashMap<>();
    each(sql, 0, row -> rows.put(key.read(row), value.read(row)), parameters);
    return rows;
  }

  /** The first row of a query, if it has any. */
  public <T> Optional<T> first(String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    return list(sql, reader, parameters).stream().findFirst();
  }

  /** Runs a query whose result is one number. */
  public long number(String sql, @Nullable Object... parameters) throws SQLException {
    return one(sql, row -> row.getLong(1), parameters);
  }

  /** Reads a column of type {@code text[]}. */
  public static List<String> strings(ResultSet row, int column) throws SQLException {
    return List.of((String[]) row.getArray(column).getArray());
  }

  /** Takes an advisory lock until the transaction ends. */
  public void lock(long key) throws SQLException {
    execute("SELECT pg_advisory_xact_lock(" + key + ")");
  }

  /** Runs a query that always has a row. */
  public <T> T one(String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    return list(sql, reader, parameters).get(0);
  }

  /** Whether a query has any row. */
  public boolean exists(String sql, @Nullable Object... parameters) throws SQLException {
    return one("SELECT EXISTS (" + sql + ")", row -> row.getBoolean(1), parameters);
  }

  /** Sends COPY data, and gives the number of rows that the server took. */
  public long copy(String sql, byte[] data, int length) throws SQLException {
    CopyIn copy = connection.unwrap(PGConnection.class).getCopyAPI().copyIn(sql);
    try {
      for (int at = 0; at < length; at += COPY_CHUNK) {
        copy.writeToCopy(data, at, Math.min(COPY_CHUNK, length - at));
      }
      return copy.endCopy();
    } catch (SQLException e) {
      // A COPY that was cut short leaves the protocol in no known state.
      if (copy.isActive()) {
        abort();
      }
      throw e;
    }
  }

  /** Work on a session. */
  public interface Work<T> {
    T run(Session session) throws SQLException;
  }

  /** Work that has no result. */
  public interface Task {
    void run(Session session) throws SQLException;

    default Work<Boolean> asWork() {
      return session -> {
        run(session);
        return true;
      };
    }
  }

  /** A {@link #transaction} that has no result. */
  public void atomically(Task task) throws SQLException {
    transaction(task.asWork());
  }

  /** Opens a transaction, which the next {@link #transaction} goes on with and ends. */
  public void begin() throws SQLException {
    if (connection.getAutoCommit()) {
      connection.setAutoCommit(false);
      // Each statement must see what was committed while the transaction waited for its locks.
      execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    }
  }

  /**
   * Runs the work in one transaction, which is rolled back if the work throws. Work that has {@link
   * #nested} parts may be rolled back and run again.
   */
  public <T> T transaction(Work<T> work) throws SQLException {
    return savepoints.around(session -> transact(work), connection.getAutoCommit());
  }

  private <T> T transact(Work<T> work) throws SQLException {
    commitUnanswered = false;
    try {
      begin();
      T result = work.run(this);
      commitUnanswered = true;
      connection.commit();
      connection.setAutoCommit(true);
      commitUnanswered = false;
      return result;
    } catch (SQLException | RuntimeException e) {
      commitUnanswered &= !(e instanceof SQLException error && Fault.of(error) == Fault.BAD_DATA);
      try {
        connection.rollback();
        connection.setAutoCommit(true);
      } catch (SQLException cleanup) {
        e.addSuppressed(cleanup);
      }
      throw e;
    } finally {
      local = LocalSettings.NONE;
    }
  }

  /**
   * Runs the work inside a transaction, under a savepoint that undoes it if the database refuses
   * it. A passing fault is left to end the whole transaction.
   */
  public <T> T nested(Work<T> work) throws SQLException {
    LocalSettings before = local;
    try {
      return savepoints.nested(work);
    } catch (SQLException e) {
      local = before;
      throw e;
    }
  }

  /**
   * Whether the transaction runs a second time, and must keep readers out: see {@link Savepoints}.
   */
  public boolean excludesReaders() {
    return savepoints.secondTry();
  }

  /** Runs the task {@link #nested}, and gives the error if the database refuses its data. */
  public Optional<SQLException> refusal(Task task) throws SQLException {
    try {
      nested(task.asWork());
      return Optional.empty();
    } catch (SQLException e) {
      if (Fault.of(e) != Fault.BAD_DATA) {
        throw e;
      }
      return Optional.of(e);
    }
  }

  /** Whether the last transaction failed at a COMMIT that the server may have carried out. */
  public boolean commitUnanswered() {
    return commitUnanswered;
  }

  /**
   * Runs the work and undoes it, which lets go of its locks too. This works inside a transaction as
   * well.
   */
  public <T> T rehearse(Work<T> work) throws SQLException {
    boolean alone = connection.getAutoCommit();
    connection.setAutoCommit(false);
    Savepoint start = connection.setSavepoint();
    LocalSettings before = local;
    try {
      return work.run(this);
    } finally {
      local = before;
      connection.rollback(start);
      connection.setAutoCommit(alone);
    }
  }

  public String setting(String name) throws SQLException {
    return one("SELECT current_setting(?)", row -> row.getString(1), name);
  }

  /** Has the server end the session if its open transaction idles this long, where it can. */
  public void limitIdling(Duration limit) throws SQLException {
    execute(
        "SELECT set_config(name, '%d', true) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'"
            .formatted(limit.toMillis()));
  }

  /** Changes settings until the end of the {@link #transaction} or rehearsal that is open. */
  public void setLocal(Map<String, String> settings) throws SQLException {
    local = local.set(this, settings);
  }

  private PreparedStatement prepare(String sql, @Nullable Object... parameters)
      throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }

  /** Ends the running statement and the connection. Any thread may call this. */
  public void abort() {
    try {
      try {
        connection.unwrap(PGConnection.class).cancelQuery();
      } finally {
        connection.abort(Runnable::run);
      }
    } catch (SQLException e) {
      LOG.debug("The connection was already gone", e);
    }
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      LOG.debug("The connection was already gone", e);
    }
  }
}
