package dev.plumline.source.jdbc;

import static java.util.Objects.requireNonNullElse;

import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TypeTable;
import dev.plumline.upstream.SourceDatabase;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column of a result as text that PostgreSQL takes. No value passes through the JVM's time
 * zone.
 *
 * @param type the PostgreSQL type that holds its values
 */
record ColumnText(String type, Getter getter) {
  private static final int SQL_SERVER_DATETIMEOFFSET = -155;
  private static final int ORACLE_TIMESTAMP_WITH_ZONE = -101;
  private static final int ORACLE_TIMESTAMP_WITH_LOCAL_ZONE = -102;
  private static final DateTimeFormatter TIMESTAMP =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .appendLiteral(' ')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .toFormatter(Locale.ROOT);
  private static final DateTimeFormatter ZONED_TIMESTAMP =
      new DateTimeFormatterBuilder()
          .append(TIMESTAMP)
          .appendOffset("+HH:mm:ss", "+00")
          .toFormatter(Locale.ROOT);

  /** Gets a column's value in the current row. */
  interface Getter {
    @Nullable String get(ResultSet row, int column) throws SQLException;
  }

  static ColumnText of(
      SourceDatabase.Engine engine, ServerClock clock, ResultSetMetaData result, int column)
      throws SQLException {
    return switch (engine) {
      // The driver calls a column that has a sequence by the name in its definition.
      case POSTGRESQL ->
          text(
              switch (result.getColumnTypeName(column)) {
                case "smallserial" -> "int2";
                case "serial" -> "int4";
                case "bigserial" -> "int8";
                default -> result.getColumnTypeName(column);
              });
      case MYSQL -> mysql(clock, result, column);
      case OTHER -> standard(result, column);
    };
  }

  /** That of a column which is made for it. Drivers agree only on these types' sizes. */
  String targetType(ResultSetMetaData result, int column) throws SQLException {
    DeclaredType declared =
        type.matches("numeric|varchar|bpchar") && result.getScale(column) >= 0
            ? new DeclaredType(type, result.getPrecision(column), result.getScale(column))
            : DeclaredType.parse(type);
    return requireNonNullElse(TypeTable.POSTGRESQL.typeOf(declared), "text");
  }

  boolean isBitString() {
    return type.equals("bit") || type.equals("varbit");
  }

  /** MariaDB's driver garbles a time that is asked for as a string. */
  private static ColumnText mysql(ServerClock server, ResultSetMetaData result, int column)
      throws SQLException {
    int width = result.getPrecision(column);
    return switch (result.getColumnTypeName(column)) {
      case "BIT" ->
          new ColumnText("varbit", (row, i) -> map(row.getBytes(i), bytes -> bits(bytes, width)));
      case "BOOLEAN", "YEAR" -> text("int2");
      case "TIME" -> object("interval", Duration.class, ColumnText::clock);
      case "TIMESTAMP" ->
          object(
              "timestamptz",
              LocalDateTime.class,
              time -> ZONED_TIMESTAMP.format(time.atOffset(server.offsetAt(time))));
      case "JSON" -> text("json");
      default -> standard(result, column);
    };
  }

  private static ColumnText standard(ResultSetMetaData result, int column) throws SQLException {
    if (result.getColumnTypeName(column).equalsIgnoreCase("uuid")) {
      return text("uuid");
    }
    return switch (result.getColumnType(column)) {
      case Types.BIT, Types.BOOLEAN ->
          new ColumnText("bool", (row, i) -> unlessNull(row, row.getBoolean(i) ? "1" : "0"));
      case Types.TINYINT -> text("int2");
      case Types.SMALLINT -> text(result.isSigned(column) ? "int2" : "int4");
      case Types.INTEGER -> text(result.isSigned(column) ? "int4" : "int8");
      case Types.BIGINT -> text(result.isSigned(column) ? "int8" : "numeric");
      case Types.DECIMAL, Types.NUMERIC ->
          new ColumnText(
              "numeric", (row, i) -> map(row.getBigDecimal(i), BigDecimal::toPlainString));
      case Types.REAL ->
          new ColumnText("float4", (row, i) -> unlessNull(row, Float.toString(row.getFloat(i))));
      case Types.FLOAT, Types.DOUBLE ->
          new ColumnText("float8", (row, i) -> unlessNull(row, Double.toString(row.getDouble(i))));
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
          new ColumnText(
              "bytea",
              (row, i) -> map(row.getBytes(i), bytes -> "\\x" + HexFormat.of().formatHex(bytes)));
      case Types.DATE -> temporal("date", LocalDate.class, DateTimeFormatter.ISO_LOCAL_DATE);
      case Types.TIME -> temporal("time", LocalTime.class, DateTimeFormatter.ISO_LOCAL_TIME);
      case Types.TIME_WITH_TIMEZONE ->
          temporal("timetz", OffsetTime.class, DateTimeFormatter.ISO_OFFSET_TIME);
      case Types.TIMESTAMP -> temporal("timestamp", LocalDateTime.class, TIMESTAMP);
      case Types.TIMESTAMP_WITH_TIMEZONE,
          SQL_SERVER_DATETIMEOFFSET,
          ORACLE_TIMESTAMP_WITH_ZONE,
          ORACLE_TIMESTAMP_WITH_LOCAL_ZONE ->
          temporal("timestamptz", OffsetDateTime.class, DateTimeFormatter.ISO_OFFSET_DATE_TIME);
      default -> text("text");
    };
  }

  private static ColumnText text(String type) {
    return new ColumnText(type, ResultSet::getString);
  }

  private static ColumnText temporal(
      String type, Class<? extends TemporalAccessor> java, DateTimeFormatter format) {
    return object(type, java, format::format);
  }

  private static <T> ColumnText object(String type, Class<T> java, Function<T, String> toText) {
    return new ColumnText(type, (row, i) -> map(row.getObject(i, java), toText));
  }

  /** A time that may be negative, or longer than a day. */
  private static String clock(Duration time) {
    Duration length = time.abs();
    String withinHour =
        DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(length)).substring(2);
    String hours = (length.toHours() < 10 ? "0" : "") + length.toHours();
    return (time.isNegative() ? "-" : "") + hours + withinHour;
  }

  private static String bits(byte[] bytes, int width) {
    String digits = new BigInteger(1, bytes).toString(2);
    return "0".repeat(Math.max(0, width - digits.length())) + digits;
  }

  private static <T> @Nullable String map(@Nullable T value, Function<T, String> toText) {
    return value == null ? null : toText.apply(value);
  }

  private static @Nullable String unlessNull(ResultSet row, String text) throws SQLException {
    return row.wasNull() ? null : text;
  }
}
