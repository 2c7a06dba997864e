package dev.plumline.testing;

import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.TargetSpec;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A new, empty database for one test. It is on an embedded PostgreSQL, or on the server that the
 * property {@code plumline.test.server} names, as in {@code
 * postgresql://user:password@host:5432/postgres}.
 */
public final class Postgres implements AfterEachCallback, AutoCloseable {
  private static URI shared;

  private final URI server;
  private final String name =
      "plumline_test_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
  private boolean created;

  public Postgres() {
    this(sharedServer());
  }

  /** A database on a server that the test runs by itself. */
  public Postgres(URI server) {
    this.server = server;
  }

  /** The server that tests share. */
  public static synchronized URI sharedServer() {
    if (shared == null) {
      String named = System.getProperty("plumline.test.server", "");
      try {
        shared = named.isEmpty() ? address(builder().start()) : URI.create(named);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return shared;
  }

  /** Settings for a private server on loopback. */
  public static EmbeddedPostgres.Builder builder() {
    return EmbeddedPostgres.builder()
        .setPGStartupWait(Duration.ofMinutes(1))
        .setLocaleConfig("locale", "C")
        .setServerConfig("listen_addresses", "127.0.0.1")
        .setServerConfig("synchronous_commit", "on");
  }

  public static URI address(EmbeddedPostgres postgres) {
    return URI.create("postgresql://postgres@127.0.0.1:" + postgres.getPort() + "/postgres");
  }

  /** Makes it anew, with these options of {@code CREATE DATABASE}. */
  public synchronized void create(String options) {
    close();
    administer("CREATE DATABASE " + name + " " + options);
    created = true;
  }

  public synchronized String url() {
    if (!created) {
      create("");
    }
    return url("/" + name);
  }

  private String url(String path) {
    return "jdbc:postgresql://" + server.getHost() + ":" + server.getPort() + path;
  }

  public String username() {
    return server.getUserInfo().split(":", 2)[0];
  }

  public String password() {
    return server.getUserInfo().replaceFirst("^[^:]*:?", "");
  }

  public Login login() {
    return new Login(Secret.literal(url()), Secret.literal(username()), Secret.literal(password()));
  }

  public TargetSpec target() {
    return new TargetSpec(
        login(),
        "plumline",
        Duration.ofMinutes(2),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        null);
  }

  /** The lines of a job file's {@code target} section that lead here, without the heading. */
  public String targetYaml() {
    return "  url: '%s'\n  username: '%s'\n  password: '%s'\n"
        .formatted(url(), username(), password());
  }

  public Session session() {
    return Session.openOrExplain(target());
  }

  public void execute(String sql) {
    try (Session session = session()) {
      session.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  /** Each row as its values' text, joined by {@code |}, with {@code null} for NULL. */
  public List<String> rows(String sql) {
    try (Session session = session()) {
      return session.list(
          sql,
          row -> {
            StringJoiner line = new StringJoiner("|");
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
              line.add(row.getString(i));
            }
            return line.toString();
          });
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  public long count(String from) {
    return Long.parseLong(rows("SELECT count(*) FROM " + from).get(0));
  }

  public Server server() {
    try (Session session = session()) {
      return Server.of(session);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void administer(String sql) {
    try (Connection connection =
            DriverManager.getConnection(url(server.getPath()), username(), password());
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  @Override
  public synchronized void close() {
    if (created) {
      created = false;
      administer(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'");
      administer("DROP DATABASE " + name);
    }
  }
}
