package dev.plumline.jobfile.datax;

import dev.plumline.config.SetupException;
import dev.plumline.db.Sql;
import dev.plumline.jobfile.syntax.ConfigNode;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/** How go-etl and its Go drivers write durations, table names and database URLs. */
final class GoSyntax {
  private static final Pattern DURATION_PART =
      Pattern.compile("(\\d{1,9}(?:\\.\\d+)?)(ns|us|µs|ms|s|m|h)");

  private static final Pattern MYSQL = Pattern.compile("tcp\\(([^)]+)\\)(/.*)");
  private static final Pattern SQL_SERVER =
      Pattern.compile("sqlserver://([^/:@]+)(:[^/@]+)?(?:/([^@]+))?/?");
  private static final Pattern ORACLE =
      Pattern.compile(
          "connectString=\"([^\"]+)\"(?:\\s+(?:heterogeneousPool|standaloneConnection)=\\w+)*\\s*|([^\\s=@]+)");

  private static final Map<String, String> LIBPQ_NAMES =
      Map.of(
          "connect_timeout", "connectTimeout",
          "application_name", "ApplicationName",
          "search_path", "currentSchema");

  private GoSyntax() {}

  /** A duration such as {@code 1m30s} or {@code 500us}, rounded up to milliseconds. */
  static long millis(ConfigNode origin, String text) {
    if (!text.equals("0")
        && (text.isEmpty() || !DURATION_PART.matcher(text).replaceAll("").isEmpty())) {
      throw origin.error(
          "has a duration that is not numbers with units, such as 30s, 500ms or 1m30s");
    }
    BigDecimal nanos = BigDecimal.ZERO;
    for (MatchResult part : DURATION_PART.matcher(text).results().toList()) {
      ChronoUnit unit =
          switch (part.group(2)) {
            case "h" -> ChronoUnit.HOURS;
            case "m" -> ChronoUnit.MINUTES;
            case "s" -> ChronoUnit.SECONDS;
            case "ms" -> ChronoUnit.MILLIS;
            case "ns" -> ChronoUnit.NANOS;
            default -> ChronoUnit.MICROS;
          };
      BigDecimal each = BigDecimal.valueOf(unit.getDuration().toNanos());
      nanos = nanos.add(new BigDecimal(part.group(1)).multiply(each));
    }
    return nanos.movePointLeft(6).setScale(0, RoundingMode.UP).longValue();
  }

  /** The SQL name of {@code {db, schema, name}}, whose parts go-etl takes exactly as written. */
  static ConfigNode table(Parameters table, String plugin) {
    List<String> parts =
        switch (plugin) {
          case "mysql" -> List.of("db", "name");
          case "sqlserver" -> List.of("db", "schema", "name");
          default -> List.of("schema", "name");
        };
    StringJoiner name = new StringJoiner(".");
    for (String part : List.of("db", "schema", "name")) {
      if (parts.contains(part)) {
        table.find(part).ifPresent(value -> name.add(quoted(value.text(), plugin)));
      } else {
        table.withoutEffect("it is no part of a table's name in this database", part);
      }
    }
    table.close();
    table.need("name");
    return Translation.literal(table.node(), name.toString());
  }

  private static String quoted(String name, String plugin) {
    return switch (plugin) {
      case "mysql" -> "`" + name.replace("`", "``") + "`";
      case "sqlserver" -> "[" + name.replace("]", "]]") + "]";
      default -> Sql.identifier(name);
    };
  }

  /** DataX hands its URL to the driver as it is. */
  static ConfigNode jdbcUrl(ConfigNode url) {
    return url.text().startsWith("postgres") ? url(url, "postgres") : url;
  }

  /** The URL as the JDBC driver takes it, with its references to the environment kept. */
  static ConfigNode url(ConfigNode url, String plugin) {
    String wanted = rewrite(url, url.text(), plugin);
    Optional<ConfigNode> kept =
        rewriteTemplate(url, plugin).filter(template -> template.text().equals(wanted));
    if (kept.isEmpty() && Translation.holdsPassword(wanted)) {
      throw url.error(
          "must be rewritten for JDBC, but comes from a variable and holds a password; move that to password");
    }
    return kept.orElse(Translation.literal(url, wanted));
  }

  private static Optional<ConfigNode> rewriteTemplate(ConfigNode url, String plugin) {
    try {
      return Optional.of(Translation.template(url, rewrite(url, url.written(), plugin)));
    } catch (SetupException e) {
      // A reference hides a part that has to be rewritten.
      return Optional.empty();
    }
  }

  private static String rewrite(ConfigNode origin, String url, String plugin) {
    String[] parts = url.split("\\?", 2);
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String parameter :
        parts.length == 1 || parts[1].isEmpty() ? new String[0] : parts[1].split("&", -1)) {
      String[] pair = parameter.split("=", 2);
      parameters.put(pair[0], pair.length == 1 ? "" : pair[1]);
    }
    if (url.startsWith("jdbc:") && !plugin.equals("postgres")) {
      return url;
    }
    return switch (plugin) {
      case "postgres", "postgresql" -> postgres(origin, parts[0], parameters);
      case "mysql" -> mysql(origin, parts[0], parameters);
      case "sqlserver" -> sqlServer(origin, parts[0], parameters);
      case "oracle" -> {
        Matcher oracle = match(origin, ORACLE, url, "connectString=\"HOST:PORT/SERVICE\"");
        yield "jdbc:oracle:thin:@" + (oracle.group(1) != null ? oracle.group(1) : oracle.group(2));
      }
      default -> throw Parameters.cannotHonour(origin, "write a JDBC URL");
    };
  }

  private static String postgres(ConfigNode origin, String base, Map<String, String> parameters) {
    Map<String, String> jdbc = new LinkedHashMap<>();
    timeouts(origin, parameters)
        .ifPresent(millis -> jdbc.put("socketTimeout", Long.toString((millis + 999) / 1000)));
    parameters.forEach(
        (name, value) -> {
          if (!LIBPQ_NAMES.containsKey(name) && PGProperty.forName(name) == null) {
            throw unknown(origin, name);
          }
          jdbc.put(LIBPQ_NAMES.getOrDefault(name, name), value);
        });
    return base + join(jdbc, "?", "&");
  }

  private static String mysql(ConfigNode origin, String base, Map<String, String> parameters) {
    Matcher address = match(origin, MYSQL, base, "tcp(HOST:PORT)/DATABASE");
    Map<String, String> jdbc = new LinkedHashMap<>();
    timeouts(origin, parameters).ifPresent(millis -> jdbc.put("socketTimeout", millis.toString()));
    parameters.forEach(
        (name, value) -> {
          if (name.equals("timeout")) {
            jdbc.put("connectTimeout", Long.toString(millis(origin, value)));
          } else if (!name.equals("parseTime")
              && !(name.equals("charset") && value.startsWith("utf8"))) {
            // Those two only say how Go holds a value.
            throw unknown(origin, name);
          }
        });
    return "jdbc:mysql://" + address.group(1) + address.group(2) + join(jdbc, "?", "&");
  }

  private static String sqlServer(ConfigNode origin, String base, Map<String, String> parameters) {
    Matcher address = match(origin, SQL_SERVER, base, "sqlserver://HOST:PORT?database=NAME");
    Map<String, String> jdbc = new LinkedHashMap<>();
    if (address.group(3) != null) {
      jdbc.put("instanceName", address.group(3));
    }
    parameters.forEach(
        (name, value) -> {
          switch (name.toLowerCase(Locale.ROOT)) {
            case "database" -> jdbc.put("databaseName", value);
            case "encrypt" ->
                jdbc.put("encrypt", value.equalsIgnoreCase("disable") ? "false" : value);
            case "trustservercertificate" -> jdbc.put("trustServerCertificate", value);
            default -> throw unknown(origin, name);
          }
        });
    String port = Objects.toString(address.group(2), "");
    return "jdbc:sqlserver://" + address.group(1) + port + join(jdbc, ";", ";");
  }

  /** Takes out the two timeouts. JDBC drivers have one for the socket, which gets the longer. */
  private static Optional<Long> timeouts(ConfigNode origin, Map<String, String> parameters) {
    return Stream.of(parameters.remove("readTimeout"), parameters.remove("writeTimeout"))
        .filter(Objects::nonNull)
        .map(text -> millis(origin, text))
        .max(Long::compare);
  }

  private static String join(Map<String, String> parameters, String first, String between) {
    StringJoiner text = new StringJoiner(between, first, "").setEmptyValue("");
    parameters.forEach((name, value) -> text.add(name + "=" + value));
    return text.toString();
  }

  private static Matcher match(ConfigNode origin, Pattern form, String url, String example) {
    Matcher matcher = form.matcher(url);
    if (!matcher.matches()) {
      throw Parameters.cannotHonour(origin, "write " + example + ", or a JDBC URL");
    }
    return matcher;
  }

  private static SetupException unknown(ConfigNode origin, String parameter) {
    // In a URL with a password, what looks like a parameter may be a part of that.
    String named =
        Translation.holdsPassword(origin.text()) ? "a parameter" : "the parameter " + parameter;
    return Parameters.cannotHonour(
        origin, "the JDBC driver does not know " + named + ", so remove it, or write a JDBC URL");
  }
}
