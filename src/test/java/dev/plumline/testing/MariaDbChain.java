package dev.plumline.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A chain from the database {@code db} of a MariaDB. Its test is skipped where there is none. */
public final class MariaDbChain extends Chain implements BeforeEachCallback {
  private static final Logger BINLOG_CLIENT = Logger.getLogger("com.github.shyiko");

  private Path directory;
  private MariaDb source;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    BINLOG_CLIENT.setLevel(Level.WARNING);
    directory = Files.createTempDirectory("plumline-test");
    source = new MariaDb(directory);
    // The one system table that a reader of the binary log needs.
    execute(
        """
    CREATE DATABASE mysql;
    CREATE TABLE mysql.gtid_slave_pos (domain_id int unsigned, sub_id bigint unsigned,
      server_id int unsigned NOT NULL, seq_no bigint unsigned NOT NULL, PRIMARY KEY (domain_id, sub_id))""");
  }

  @Override
  public void execute(String sql) {
    try {
      source.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  @Override
  public String upstreamYaml() {
    return "upstream: {url: '%s', username: root}\n".formatted(source.url("mariadb"));
  }

  @Override
  Map<String, String> connector() {
    return Map.of(
        "connector.class", "io.debezium.connector.mariadb.MariaDbConnector",
        "schema.history.internal", "io.debezium.relational.history.MemorySchemaHistory",
        "database.hostname", "127.0.0.1",
        "database.port", Integer.toString(source.port()),
        "database.user", "root",
        "database.server.id", "2");
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException, InterruptedException {
    try (MariaDb unused = source) {
      super.afterEach(context);
    } finally {
      FileUtils.deleteQuietly(directory.toFile());
    }
  }
}
