package dev.plumline.benchmark;

import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.TargetSpec;
import dev.plumline.db.Session;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.postgresql.PGConnection;

/** A database on the server, and the benchmark's own connection to it. */
final class Database {
  final String name;
  final String url;
  final String user;
  final String password;

  private Session session;

  Database(URI server, String name) {
    this.name = name;
    url = "jdbc:postgresql://" + server.getHost() + ":" + server.getPort() + "/" + name;
    user = server.getUserInfo().split(":", 2)[0];
    password = server.getUserInfo().replaceFirst("^[^:]*:?", "");
  }

  Session session() throws SQLException {
    if (session == null) {
      session = connect();
    }
    return session;
  }

  /** One more connection, for the caller to close. */
  Session connect() throws SQLException {
    Login login = new Login(Secret.literal(url), Secret.literal(user), Secret.literal(password));
    return Session.open(
        new TargetSpec(
            login, "plumline", Duration.ZERO, List.of(), List.of(), List.of(), List.of(), null));
  }

  void execute(String sql) throws SQLException {
    session().execute(sql);
  }

  String text(String query) throws SQLException {
    return session().one(query, row -> row.getString(1));
  }

  long number(String query) throws SQLException {
    return session().number(query);
  }

  void copy(String table, Path csv) throws SQLException {
    try (InputStream in = Files.newInputStream(csv)) {
      session()
          .jdbc()
          .unwrap(PGConnection.class)
          .getCopyAPI()
          .copyIn("COPY " + table + " FROM STDIN CSV", in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void disconnect() {
    if (session != null) {
      session.close();
      session = null;
    }
  }
}
