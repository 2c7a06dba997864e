package dev.plumline.source.jdbc;

import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.upstream.SourceDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.flink.connector.jdbc.datasource.connections.JdbcConnectionProvider;
import org.jspecify.annotations.Nullable;

/**
 * One reader's connection, as the connector wants it. The connector's own provider would hold the
 * password.
 */
final class QueryConnection implements JdbcConnectionProvider {
  private static final long serialVersionUID = 1L;

  private final SourceDatabase database;
  private transient volatile @Nullable Connection connection;
  private transient @Nullable ServerClock clock;

  QueryConnection(SourceDatabase database) {
    this.database = database;
  }

  @Override
  public @Nullable Connection getConnection() {
    return connection;
  }

  @Override
  public boolean isConnectionValid() throws SQLException {
    Connection open = connection;
    return open != null && !open.isClosed();
  }

  @Override
  public Connection getOrEstablishConnection() throws SQLException {
    Connection open = connection;
    if (open == null) {
      open = database.connect();
      connection = open;
      if (database.sessionZone() == SessionZone.SERVER) {
        clock = ServerClock.of(open);
      }
    }
    return open;
  }

  /** That of the open connection's session. */
  ServerClock clock() {
    return clock == null ? ServerClock.UTC : clock;
  }

  /** Refused: the connector would run the query again, though someone may have meant to end it. */
  @Override
  public Connection reestablishConnection() throws SQLException {
    throw new SQLException("The connection was lost", "08006");
  }

  /** Any thread may call this. */
  @Override
  public void closeConnection() {
    SourceDatabase.abort(connection);
  }
}
