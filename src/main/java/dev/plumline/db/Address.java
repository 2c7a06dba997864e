package dev.plumline.db;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.plumline.config.Login;
import dev.plumline.config.SetupException;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A database URL as JDBC wants it, with any login that was written into it taken out. */
public record Address(String jdbcUrl, Properties properties) {
  private static final Pattern LIBPQ =
      Pattern.compile("postgres(?:ql)?://(?:([^:/?]*)(?::([^/?]*))?@)?(.*)");

  public static Address of(Login login) {
    String url = login.url().reveal();
    Properties properties = new Properties();
    Matcher libpq = LIBPQ.matcher(url);
    if (libpq.matches()) {
      putDecoded(properties, "user", libpq.group(1));
      putDecoded(properties, "password", libpq.group(2));
      url = "jdbc:postgresql://" + libpq.group(3).replaceFirst("^([^/?]*)(\\?|$)", "$1/$2");
    }
    if (login.username() != null) {
      properties.setProperty("user", login.username().reveal());
    }
    if (login.password() != null) {
      properties.setProperty("password", login.password().reveal());
    }
    return new Address(url, properties);
  }

  private static void putDecoded(Properties properties, String name, @Nullable String value) {
    if (value != null) {
      properties.setProperty(name, URLDecoder.decode(value.replace("+", "%2B"), UTF_8));
    }
  }

  Connection connectToTarget(Map<String, String> overrides) throws SQLException {
    if (org.postgresql.Driver.parseURL(jdbcUrl, null) == null) {
      throw new SetupException(
          "target.url: %s is not a PostgreSQL URL; write jdbc:postgresql://HOST:PORT/DATABASE"
              .formatted(this));
    }
    Properties options = new Properties();
    options.put("ApplicationName", "plumline");
    options.put("tcpKeepAlive", "true");
    options.put("socketFactory", KeepAliveSockets.class.getName());
    options.put("loginTimeout", "30");
    options.put("reWriteBatchedInserts", "true");
    // A prepared plan would outlive the size of the staging table that it was made for.
    options.put("prepareThreshold", "0");
    options.putAll(properties);
    options.putAll(overrides);
    return requireNonNull(new org.postgresql.Driver().connect(jdbcUrl, options));
  }

  /** The URL without its login or parameters, which may hold a password. */
  @Override
  public String toString() {
    return jdbcUrl.replaceFirst("//.*@", "//").replaceFirst("[?;].*", "");
  }
}
