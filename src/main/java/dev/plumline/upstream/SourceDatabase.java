package dev.plumline.upstream;

import dev.plumline.config.Login;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.db.Address;
import dev.plumline.db.Fault;
import dev.plumline.db.Pooling;
import dev.plumline.db.Sql;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database that is read, connected so that its values come out exactly. It holds no revealed
 * password, so the job graph may hold it.
 *
 * @param section where the job file has its login: {@code source}, or {@code upstream}, whose
 *     sessions cannot write
 */
public record SourceDatabase(String section, Login login, ZoneId zone, SessionZone sessionZone)
    implements Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceDatabase.class);

  /** The families of database that are told apart. */
  public enum Engine {
    POSTGRESQL,
    MYSQL,
    OTHER
  }

  private static final Map<String, String> JARS =
      Map.of(
          "mysql", "mysql-connector-j",
          "mariadb", "mariadb-java-client",
          "sqlserver", "mssql-jdbc",
          "oracle", "ojdbc11",
          "db2", "jcc",
          "sqlite", "sqlite-jdbc",
          "clickhouse", "clickhouse-jdbc",
          "h2", "h2");

  private Address address() {
    return Address.of(login);
  }

  String scheme() {
    Matcher jdbc = Pattern.compile("jdbc:(\\w+):").matcher(address().jdbcUrl());
    return jdbc.lookingAt() ? jdbc.group(1) : "";
  }

  public Engine engine() {
    return switch (scheme()) {
      case "postgresql" -> Engine.POSTGRESQL;
      case "mysql", "mariadb" -> Engine.MYSQL;
      default -> Engine.OTHER;
    };
  }

  /** Whether the driver streams only when it is asked for one row at a time, as MySQL's does. */
  public boolean streamsByRow() {
    return scheme().equals("mysql") && !address().jdbcUrl().contains("permitMysqlScheme");
  }

  /** PostgreSQL's driver uses a cursor only inside a transaction. */
  public boolean autoCommit() {
    return engine() != Engine.POSTGRESQL;
  }

  public Connection connect() throws SQLException {
    Properties properties = new Properties();
    properties.putAll(driverSettings());
    properties.putAll(address().properties());
    Connection connection = driver().connect(address().jdbcUrl(), properties);
    try (Statement statement = connection.createStatement()) {
      if (engine() == Engine.POSTGRESQL) {
        Pooling.ownBackend(
            connection, () -> driver().connect(address().jdbcUrl(), properties), section + ".url");
      }
      for (String sql : sessionSettings()) {
        statement.execute(sql);
      }
      if (section.equals("upstream")) {
        switch (engine()) {
          case POSTGRESQL -> statement.execute("SET default_transaction_read_only = on");
          case MYSQL -> statement.execute("SET SESSION TRANSACTION READ ONLY");
          case OTHER -> connection.setReadOnly(true);
        }
      }
      return connection;
    } catch (SQLException | SetupException e) {
      connection.close();
      throw e;
    }
  }

  /** Cuts a connection from any thread, without waiting for the rest of a result. */
  public static void abort(@Nullable Connection connection) {
    try {
      if (connection != null && !connection.isClosed()) {
        connection.abort(Runnable::run);
      }
    } catch (SQLException e) {
      LOG.debug("Could not abort the source's connection", e);
    }
  }

  private Map<String, String> driverSettings() {
    return switch (engine()) {
      // Values stay in the server's own text.
      case POSTGRESQL ->
          Map.of(
              "binaryTransfer", "false",
              "tcpKeepAlive", "true",
              "loginTimeout", "30",
              "ApplicationName", "plumline " + section);
      // A prepared statement's FLOAT is exact, where the text protocol rounds it to six digits.
      case MYSQL ->
          Map.of(
              "useServerPrepStmts", "true",
              "tinyInt1isBit", "false",
              "yearIsDateType", "false",
              "zeroDateTimeBehavior", "CONVERT_TO_NULL",
              "connectTimeout", "10000");
      case OTHER -> Map.of();
    };
  }

  private List<String> sessionSettings() {
    String mysqlZone = sessionZone == SessionZone.SERVER ? "DEFAULT" : "'+00:00'";
    return switch (engine()) {
      case POSTGRESQL ->
          List.of(
              "SET extra_float_digits = 3",
              "SET bytea_output = hex",
              "SET IntervalStyle = postgres",
              "SET TIME ZONE " + Sql.zone(zone));
      // The server hangs up on a reader that is held back for longer than its write timeout.
      case MYSQL -> List.of("SET net_write_timeout = 86400, time_zone = " + mysqlZone);
      case OTHER -> List.of();
    };
  }

  /** Not through DriverManager, which sees only the class loader that first used it. */
  private Driver driver() throws SQLException {
    String scheme = scheme();
    if (scheme.isEmpty()) {
      throw new SetupException(
          "%s.url: %s is not a database URL, such as jdbc:postgresql://host:5432/db"
              .formatted(section, this));
    }
    for (Driver driver : ServiceLoader.load(Driver.class)) {
      if (driver.acceptsURL(address().jdbcUrl())) {
        return driver;
      }
    }
    if (engine() == Engine.POSTGRESQL) {
      throw new SetupException("%s.url: %s is not a valid PostgreSQL URL".formatted(section, this));
    }
    String jar =
        JARS.containsKey(scheme)
            ? JARS.get(scheme) + "-VERSION.jar"
            : "the driver's jar for " + scheme;
    throw new SetupException(
        "%s.url: there is no JDBC driver for %s. Put %s in lib/".formatted(section, this, jar));
  }

  /** The driver's words, without the URL's parameters, which some drivers repeat. */
  public String describe(SQLException error) {
    String words = Fault.describe(error).replace(address().jdbcUrl(), toString());
    return words.lines().findFirst().orElse("");
  }

  /** The URL without a login, also where that is written as Oracle's is: user/password@host. */
  @Override
  public String toString() {
    return address().toString().replaceFirst("[^:]*@", "@");
  }
}
