package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.time.TimeText;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes Debezium's objects as text: decimals, shapes, and {@code time.precision.mode=structured}.
 */
final class Structs {
  private static final Set<String> TIMES =
      Set.of("date", "time", "timetz", "timestamp", "timestamptz", "interval");
  private static final Set<String> SHAPES = Set.of("point", "geometry", "geography");

  private Structs() {}

  /** The text that the object stands for. Null if it stands for itself. */
  static @Nullable String text(
      @Nullable DebeziumField field, String connector, ColumnType type, DebeziumValue value)
      throws BadValueException {
    if (field == null
        ? TIMES.contains(type.name())
        : field.name().startsWith("io.debezium.time.Structured")
            && !type.name().startsWith("json")) {
      return time(value.tree());
    }
    if (field == null
        ? type.isNumber()
        : field.name().equals("io.debezium.data.VariableScaleDecimal")) {
      JsonNode decimal = value.tree();
      return decimal.path("scale").isInt() && decimal.path("value").isTextual()
          ? DecimalHandling.text(bytes(decimal.path("value")), decimal.path("scale").intValue())
          : null;
    }
    if (type.name().equals("bytea")) {
      return stored(value.tree(), connector);
    }
    return SHAPES.contains(type.name()) ? shape(value.tree(), type) : null;
  }

  /** A shape's bytes as its database gives them. MySQL's begin with the SRID, lowest byte first. */
  private static @Nullable String stored(JsonNode shape, String connector)
      throws BadValueException {
    if (!shape.path("wkb").isTextual()) {
      return null;
    }
    HexFormat hex = HexFormat.of();
    String srid =
        DebeziumSource.isMysql(connector)
            ? hex.toHexDigits(Integer.reverseBytes(shape.path("srid").asInt()))
            : "";
    return "\\x" + srid + hex.formatHex(bytes(shape.path("wkb")));
  }

  private static @Nullable String shape(JsonNode shape, ColumnType type) throws BadValueException {
    if (type.name().equals("point") && shape.has("x") && shape.has("y")) {
      return "(" + shape.path("x").asText() + "," + shape.path("y").asText() + ")";
    }
    String srid = shape.path("srid").isInt() ? "SRID=" + shape.path("srid") + ";" : "";
    return shape.path("wkb").isTextual()
        ? srid + HexFormat.of().formatHex(bytes(shape.path("wkb")))
        : null;
  }

  private static byte[] bytes(JsonNode base64) throws BadValueException {
    return DebeziumValue.of(base64).base64();
  }

  /** The kinds of time have different fields, so no schema is needed to tell them apart. */
  private static String time(JsonNode time) throws BadValueException {
    if (time.hasNonNull("specialValue")) {
      return Optional.ofNullable(DecimalHandling.infinity(time.get("specialValue").asText()))
          .orElseThrow(Structs::notStructured);
    }
    Bytes out = new Bytes();
    try {
      if (time.hasNonNull("seconds")) {
        appendDuration(time, out);
      } else {
        appendMoment(time, out);
      }
    } catch (DateTimeException | ArithmeticException e) {
      throw new BadValueException("is a date or time that does not exist");
    }
    return out.toString();
  }

  /** MySQL's TIME is a duration too, so one without days is written as a time of day is. */
  private static void appendDuration(JsonNode time, Bytes out) throws BadValueException {
    for (String unit : new String[] {"years", "months", "days"}) {
      if (part(time, unit) != 0) {
        out.append("%s%s %s ".formatted(part(time, unit) > 0 ? "+" : "", part(time, unit), unit));
      }
    }
    long seconds =
        Math.addExact(
            part(time, "hours") * 3600L + part(time, "minutes") * 60L, whole(time, "seconds"));
    TimeText.appendClock(micros(seconds, part(time, "nanos")), out);
  }

  private static void appendMoment(JsonNode time, Bytes out) throws BadValueException {
    boolean hasDate = time.hasNonNull("year");
    if (hasDate && (part(time, "year") | part(time, "month") | part(time, "day")) == 0) {
      out.append("0000-00-00");
      return;
    }
    long day =
        hasDate
            ? LocalDate.of(part(time, "year"), part(time, "month"), part(time, "day")).toEpochDay()
            : 0;
    if (hasDate && !time.hasNonNull("hour")) {
      TimeText.appendDate(day, out);
      return;
    }
    if (hasDate) {
      TimeText.appendDay(day, out);
      out.append(' ');
    }
    int seconds =
        below(time, "hour", 25) * 3600 + below(time, "minute", 60) * 60 + below(time, "second", 61);
    TimeText.appendClock(micros(seconds, below(time, "nanos", 1_000_000_000)), out);
    if (time.hasNonNull("offsetSeconds")) {
      TimeText.appendOffset(
          ZoneOffset.ofTotalSeconds(part(time, "offsetSeconds")).getTotalSeconds(), out);
    } else if (time.hasNonNull("zoneId")) {
      out.append(' ').append(time.get("zoneId").asText());
    }
    TimeText.appendEra(day, out);
  }

  private static long micros(long seconds, int nanos) {
    return Math.addExact(
        Math.multiplyExact(seconds, TimeText.SECOND), (long) Math.rint(nanos / 1000.0));
  }

  private static int below(JsonNode time, String name, int limit) throws BadValueException {
    int part = part(time, name);
    if (part < 0 || part >= limit) {
      throw new DateTimeException(name);
    }
    return part;
  }

  private static int part(JsonNode time, String name) throws BadValueException {
    return Math.toIntExact(whole(time, name));
  }

  private static long whole(JsonNode time, String name) throws BadValueException {
    JsonNode part = time.path(name);
    if (!part.isInt() && !part.isLong()) {
      throw notStructured();
    }
    return part.longValue();
  }

  private static BadValueException notStructured() {
    return new BadValueException("is not an object that Debezium writes for a date or time");
  }
}
