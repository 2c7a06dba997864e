package dev.plumline.value;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Catalog;
import dev.plumline.testing.Postgres;
import java.sql.SQLException;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A database that has every type of {@link Samples}, and a session with it, for one test class. */
final class SampleTypes implements BeforeAllCallback, AfterAllCallback {
  /** A {@code MethodSource} of the types' declarations. */
  static final String ALL = "dev.plumline.value.SampleTypes#declarations";

  final Postgres database = new Postgres();
  Session session;
  Server server;

  static Iterable<String> declarations() {
    return Samples.templates().keySet();
  }

  @Override
  public void beforeAll(ExtensionContext context) throws SQLException {
    session = database.session();
    server = Server.of(session);
    session.execute("SET lc_monetary = 'C'; CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')");
  }

  /** Makes the table {@code t (id, v)} anew, and gives the type of {@code v}. */
  ColumnType table(String declared) throws SQLException {
    session.execute("DROP TABLE IF EXISTS t, staged; CREATE TABLE t (id int, v " + declared + ")");
    return new Catalog(session, server).table("t").orElseThrow().columns().get(1).type();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    session.close();
    database.close();
  }
}
