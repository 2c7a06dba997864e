package dev.plumline.testing;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A chain from PostgreSQL. */
public final class DebeziumChain extends Chain {
  private static URI server;

  public final Postgres source = new Postgres(server());

  /** The PostgreSQL that all chains share. It logs for logical decoding. */
  public static synchronized URI server() {
    if (server == null) {
      try {
        EmbeddedPostgres started =
            Postgres.builder().setServerConfig("wal_level", "logical").start();
        server = Postgres.address(started);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return server;
  }

  /** Makes the source's tables, and the topics of those in {@code public}. */
  public void create(String ddl) {
    source.execute(ddl);
    source
        .rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        .forEach(table -> topic(name + ".public." + table));
  }

  @Override
  public void execute(String sql) {
    source.execute(sql);
  }

  @Override
  public String upstreamYaml() {
    return "upstream:\n" + source.targetYaml();
  }

  @Override
  Map<String, String> connector() {
    return Map.of(
        "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name", "pgoutput",
        "slot.name", name,
        "database.hostname", server().getHost(),
        "database.port", Integer.toString(server().getPort()),
        "database.user", source.username(),
        "database.dbname", source.rows("SELECT current_database()").get(0));
  }

  /** Has the connector read these tables again while it streams, and waits until it has. */
  public void snapshotIncrementally(List<String> tables) {
    long before = completed("Incremental Snapshot");
    signal(
        "execute-snapshot",
        tables.stream()
            .map(table -> "\"public." + table + '"')
            .collect(Collectors.joining(",", "{\"data-collections\": [", "]}")));
    until(() -> completed("Incremental Snapshot") > before);
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException, InterruptedException {
    try (source) {
      super.afterEach(context);
    }
  }
}
