package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.schema.Column;
import dev.plumline.value.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds upstream's rows by the keys that they have in the target. It may find more, but never
 * fewer, since a row that is not found is deleted. So it uses only the columns whose conversion can
 * be undone, and with none of those it finds the whole table.
 */
final class KeyFilter {
  /** Servers plan longer lists of rows badly. */
  private static final int KEYS_IN_QUERY = 900;

  private static final Pattern MODIFIER = Pattern.compile("\\((?:\\d+,)?(\\d+)\\)");
  private static final Pattern WHOLE = Pattern.compile("(-?\\d+)(\\.0*)?");
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  private static final Pattern MYSQL_TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d( [\\d:.]+)?");

  /** What follows the table's name in a query, and the values of its parameters. */
  record Clause(String where, List<Object> values) {
    static final Clause ALL = new Clause("", List.of());
  }

  /** Gives the values of upstream that become a stored one, which comes as text. */
  private interface Inverse extends Function<String, List<?>> {}

  private record Part(int place, String sql, Inverse inverse) {}

  private final List<Part> parts = new ArrayList<>();
  private final boolean mysql;

  KeyFilter(Mirror.Source source, List<Column> key, boolean mysql) {
    this.mysql = mysql;
    for (Column column : key) {
      String type = source.decoder().typeOf(column);
      Inverse inverse = type == null ? null : inverse(type, column.type());
      if (inverse != null) {
        String sql = source.table().selected().get(source.decoder().fieldOf(column));
        parts.add(new Part(key.indexOf(column), sql, inverse));
      }
    }
  }

  /** Clauses that find different rows, and together all those of these keys. */
  List<Clause> clauses(List<List<String>> keys) {
    if (parts.isEmpty()) {
      return List.of(Clause.ALL);
    }
    Set<List<String>> used = new LinkedHashSet<>();
    keys.forEach(key -> used.add(parts.stream().map(part -> key.get(part.place())).toList()));
    List<List<String>> distinct = List.copyOf(used);
    String row = "(" + String.join(", ", Collections.nCopies(parts.size(), "?")) + ")";
    String names = parts.stream().map(Part::sql).collect(joining(", ", " WHERE (", ") IN "));
    List<Clause> clauses = new ArrayList<>();
    for (int from = 0; from < distinct.size(); from += KEYS_IN_QUERY) {
      List<List<Object>> rows =
          distinct.subList(from, Math.min(distinct.size(), from + KEYS_IN_QUERY)).stream()
              .flatMap(this::spellings)
              .toList();
      if (!rows.isEmpty()) {
        String list = "(" + String.join(", ", Collections.nCopies(rows.size(), row)) + ")";
        clauses.add(new Clause(names + list, rows.stream().flatMap(List::stream).toList()));
      }
    }
    return clauses;
  }

  /** Each way in which upstream could hold a key. */
  private Stream<List<Object>> spellings(List<String> key) {
    Stream<List<Object>> rows = Stream.of(List.of());
    for (int i = 0; i < parts.size(); i++) {
      List<?> values = parts.get(i).inverse().apply(key.get(i));
      rows =
          rows.flatMap(
              row ->
                  values.stream()
                      .map(value -> Stream.concat(row.stream(), Stream.of(value)).toList()));
    }
    return rows;
  }

  private @Nullable Inverse inverse(String declared, ColumnType stored) {
    Matcher modifier = MODIFIER.matcher(declared);
    int digits = modifier.find() ? Integer.parseInt(modifier.group(1)) : Integer.MAX_VALUE;
    String to = stored.builtIn() ? stored.name() : "";
    boolean text = to.matches("text|varchar|bpchar");
    boolean integer = to.matches("int[248]");
    boolean decimal = to.equals("numeric");
    boolean unrounded = stored.modifier() < 0 || stored.modifier() >= Math.min(6, digits);
    String from = modifier.replaceFirst("");
    // A char(n) drops a key's trailing spaces, so the key can be found only in another char(n).
    boolean padded = from.equals("character");
    return switch (from) {
      case "smallint", "integer", "bigint" ->
          text || integer || (decimal && (stored.modifier() < 0 || stored.scale() >= 0))
              ? KeyFilter::whole
              : null;
      case "numeric" ->
          (integer && digits == 0)
                  || (decimal && (stored.modifier() < 0 || stored.scale() >= digits))
              ? KeyFilter::decimal
              : null;
      case "text", "character varying", "character" ->
          text && (!to.equals("bpchar") || padded)
              ? List::of
              : to.equals("uuid") ? KeyFilter::writtenUuid : null;
      case "uuid" ->
          text || to.equals("uuid")
              ? key -> UUID.matcher(key).matches() ? List.of(key) : List.of()
              : null;
      case "bytea" -> to.equals("bytea") || to.equals("uuid") ? KeyFilter::bytes : null;
      case "date" -> to.equals("date") ? this::time : null;
      case "timestamp without time zone" -> to.equals("timestamp") && unrounded ? this::time : null;
      case "timestamp with time zone" -> to.equals("timestamptz") && unrounded ? this::time : null;
      default -> null;
    };
  }

  private static List<?> whole(String key) {
    Matcher whole = WHOLE.matcher(key);
    BigInteger number = whole.matches() ? new BigInteger(whole.group(1)) : null;
    return number != null && number.bitLength() < Long.SIZE
        ? List.of(number.longValue())
        : List.of();
  }

  private static List<?> decimal(String key) {
    // The others are NaN and the infinities.
    return List.of(Character.isDigit(key.charAt(key.length() - 1)) ? new BigDecimal(key) : key);
  }

  private static List<?> writtenUuid(String key) {
    return Stream.of(key, key.replace("-", ""), "{" + key + "}")
        .flatMap(form -> Stream.of(form, form.toUpperCase(Locale.ROOT)))
        .toList();
  }

  private static List<?> bytes(String key) {
    return List.<Object>of(HexFormat.of().parseHex(key.replace("\\x", "").replace("-", "")));
  }

  /** Both sessions are in UTC. MySQL's all-zero date may have become the epoch. */
  private List<?> time(String key) {
    String plain = key.replace("+00", "");
    if (mysql && plain.startsWith("1970-01-01")) {
      return List.of(plain, "0000-00-00");
    }
    return !mysql ? List.of(key) : MYSQL_TIME.matcher(plain).matches() ? List.of(plain) : List.of();
  }
}
