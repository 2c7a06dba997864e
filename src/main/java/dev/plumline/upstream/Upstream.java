package dev.plumline.upstream;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.db.Fault;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.schema.SourceTable;
import dev.plumline.schema.types.TypeTable;
import java.io.Closeable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The catalog of the database that the stream comes from, over one read-only connection. It tells
 * how things are today, so a message may have fields, or be of a table, that it no longer has.
 * Nothing is cached. One thread uses an instance, and any may close it.
 */
public final class Upstream implements Closeable {
  private static final int ANSWER_MILLIS = 120_000;

  private static final Pattern POSSIBLE_NAME = Pattern.compile("[^\\x00]{1,128}");

  private record Link(Connection connection, UpstreamCatalog catalog) {}

  private interface Question<T extends @Nullable Object> {
    T ask(Connection connection, UpstreamCatalog catalog) throws SQLException;
  }

  private final SourceDatabase database;
  private final JobSpec job;
  private final @Nullable Waits waits;
  private volatile @Nullable Link link;
  private volatile boolean closed;

  private Upstream(JobSpec job, @Nullable Waits waits) {
    this.database =
        new SourceDatabase(
            "upstream", requireNonNull(job.upstream()), job.source().timeZone(), SessionZone.UTC);
    this.job = job;
    this.waits = waits;
  }

  /**
   * For a command, which does not wait: any fault is a {@link SetupException}. The job must have an
   * {@code upstream}.
   */
  public static Upstream open(JobSpec job) {
    Upstream upstream = new Upstream(job, null);
    upstream.ask((connection, catalog) -> catalog);
    return upstream;
  }

  /**
   * For a running job, which connects at its first question, and waits for as long as the database
   * is away. The job must have an {@code upstream}.
   */
  public static Upstream waiting(JobSpec job) {
    return new Upstream(job, Waits.of(job));
  }

  /** For more connections, which read rows. They are read-only too. */
  public SourceDatabase database() {
    return database;
  }

  /** The users' tables, without partitions, named as change records name them, with no topic. */
  public List<SourceTable> tables() {
    return ask((connection, catalog) -> catalog.tables(connection)).stream()
        .filter(table -> !job.target().workSchema().equals(table.schema()))
        .toList();
  }

  /** The tables of a MySQL server's other databases than the URL's. */
  public List<SourceTable> tablesElsewhere() {
    return ask((connection, catalog) -> catalog.tablesElsewhere(connection));
  }

  /** The table that a record names. Null if there is none, or none that this user may see. */
  public @Nullable UpstreamTable describe(SourceTable table) {
    return ask((connection, catalog) -> {
          SourceTable found = find(connection, catalog, table);
          return Optional.ofNullable(found == null ? null : catalog.describe(connection, found));
        })
        .orElse(null);
  }

  /** For a partition, the same topic and database with its root's name; else the table itself. */
  public SourceTable root(SourceTable table) {
    if (database.engine() != SourceDatabase.Engine.POSTGRESQL) {
      return table;
    }
    return ask(
        (connection, catalog) -> {
          SourceTable found = find(connection, catalog, table);
          SourceTable root = found == null ? null : catalog.root(connection, found);
          return root == null || root.equals(found)
              ? table
              : new SourceTable(table.topic(), table.database(), root.schema(), root.table());
        });
  }

  /**
   * By its schema, else its database, else its name alone. The spelling that is exact wins, and a
   * name that fits several tables names none.
   */
  private static @Nullable SourceTable find(
      Connection connection, UpstreamCatalog catalog, SourceTable wanted) throws SQLException {
    String name = wanted.table() == null ? wanted.topic() : wanted.table();
    String schema = wanted.schemaOrDatabase();
    if (!POSSIBLE_NAME.matcher(name).matches()
        || (schema != null && !POSSIBLE_NAME.matcher(schema).matches())) {
      return null;
    }
    try {
      SourceTable exact =
          schema == null ? null : choose(catalog.spelt(connection, schema, name), schema, name);
      return exact != null ? exact : choose(catalog.named(connection, name), schema, name);
    } catch (SQLException e) {
      // No table has a name that the database's encoding lacks.
      if (Fault.of(e) == Fault.BAD_DATA) {
        return null;
      }
      throw e;
    }
  }

  private static @Nullable SourceTable choose(
      List<SourceTable> namesakes, @Nullable String schema, String name) {
    for (BiPredicate<String, @Nullable String> same :
        List.<BiPredicate<String, @Nullable String>>of(String::equals, String::equalsIgnoreCase)) {
      List<SourceTable> fitting =
          namesakes.stream()
              .filter(table -> same.test(name, table.table()))
              .filter(table -> schema == null || same.test(schema, table.schemaOrDatabase()))
              .toList();
      if (fitting.size() == 1) {
        return fitting.get(0);
      }
    }
    return null;
  }

  private <T extends @Nullable Object> T ask(Question<T> question) {
    try (Wait wait = (waits == null ? Waits.UNLISTED : waits).begin("upstream at " + database)) {
      while (true) {
        boolean wasOpen = link != null;
        try {
          Link current = connected();
          return question.ask(current.connection(), current.catalog());
        } catch (SQLException e) {
          disconnect();
          if (closed) {
            throw cancelled();
          }
          // A server hangs up on a connection that has long been idle.
          if (wasOpen) {
            continue;
          }
          if (waits == null || !isAway(e)) {
            throw new SetupException(
                "Cannot read upstream %s: %s\nCheck upstream.url, upstream.username and upstream.password"
                    .formatted(database, database.describe(e)),
                e);
          }
          wait.backOff(database.describe(e));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw cancelled();
    }
  }

  private static CancellationException cancelled() {
    return new CancellationException("The job is being cancelled");
  }

  private static boolean isAway(SQLException error) {
    return Fault.of(error) == Fault.PASSING
        || error instanceof SQLRecoverableException
        || error instanceof SQLTransientException;
  }

  private Link connected() throws SQLException {
    Link current = link;
    if (current == null) {
      Connection connection = database.connect();
      try {
        connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
        current =
            new Link(
                connection,
                switch (database.engine()) {
                  case POSTGRESQL -> new PostgresCatalog(connection);
                  case MYSQL -> new MysqlCatalog(job.source().format().equals("maxwell-json"));
                  case OTHER -> new JdbcCatalog(TypeTable.of(database.scheme()));
                });
      } catch (SQLException e) {
        SourceDatabase.abort(connection);
        throw e;
      }
      link = current;
    }
    return current;
  }

  private void disconnect() {
    Link current = link;
    link = null;
    SourceDatabase.abort(current == null ? null : current.connection());
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }
}
