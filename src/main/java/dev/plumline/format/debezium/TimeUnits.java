package dev.plumline.format.debezium;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.plumline.format.debezium.EpochTimes.EpochUnit;
import dev.plumline.value.BadValueException;
import dev.plumline.value.ColumnType;
import java.time.LocalDate;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a number counts when no schema says. The column is taken to be like the source's. Some
 * databases have types that no column here is like, and there the number's size decides.
 */
final class TimeUnits {
  private static final Set<String> WITH_NANOS = Set.of("sqlserver", "oracle", "db2");

  /** Days that applications write for "always" and "never". */
  private static final Set<Long> SENTINELS =
      Stream.of("0001-01-01", "1753-01-01", "2999-12-31", "4712-12-31", "9999-01-01", "9999-12-31")
          .map(day -> LocalDate.parse(day).toEpochDay())
          .collect(toUnmodifiableSet());

  private TimeUnits() {}

  /** The unit of a number for this column, if it has any. */
  static @Nullable EpochUnit assumed(ColumnType type, String connector, DebeziumValue number)
      throws BadValueException {
    boolean mysql = DebeziumSource.isMysql(connector);
    boolean oracle = connector.equals("oracle");
    int precision = type.modifier();
    boolean coarse = precision >= 0 && precision <= 3;
    boolean widest = (precision < 0 || precision == 6) && WITH_NANOS.contains(connector);
    return switch (type.name()) {
      // Oracle's DATE has a time of day.
      case "date" -> oracle ? bySize(EpochUnit.EPOCH_MILLIS, number.count()) : EpochUnit.DAYS;
      case "timestamp", "timestamptz" -> {
        EpochUnit unit =
            coarse || (precision < 0 && (mysql || oracle || connector.equals("sqlserver")))
                ? EpochUnit.EPOCH_MILLIS
                : EpochUnit.EPOCH_MICROS;
        yield widest ? bySize(unit, number.count()) : unit;
      }
      case "time", "timetz" -> {
        if (widest && number.count() > EpochUnit.MICROS.perDay) {
          yield EpochUnit.NANOS;
        }
        yield coarse && !mysql ? EpochUnit.MILLIS : EpochUnit.MICROS;
      }
      case "interval" -> EpochUnit.MICROS;
      default -> null;
    };
  }

  /** The first unit, from this one on, that gives a possible year. */
  private static EpochUnit bySize(EpochUnit unit, long count) throws BadValueException {
    if (unit == EpochUnit.EPOCH_NANOS) {
      return unit;
    }
    if (!unit.isPlausible(count)) {
      return bySize(
          unit == EpochUnit.EPOCH_MILLIS ? EpochUnit.EPOCH_MICROS : EpochUnit.EPOCH_NANOS, count);
    }
    long day = Math.floorDiv(count, unit.perDay);
    int year = LocalDate.ofEpochDay(day).getYear();
    // In the next finer unit, the usual years are all within seven weeks of 1970-01-01.
    boolean usual = (year >= 1899 && year <= 2100) || SENTINELS.contains(day);
    boolean rounder = roundness(count, unit.perDay) > roundness(count, 1000 * unit.perDay);
    if (!usual && !(rounder && year >= 1000 && year < 3000)) {
      throw new BadValueException(
          "is in the year %s or, in a finer unit, in %s; give the column the source's precision, or have Debezium send schemas"
              .formatted(year, LocalDate.ofEpochDay(Math.floorDiv(day, 1000)).getYear()));
    }
    return unit;
  }

  /** 2 for a midnight, 1 for a whole second, else 0. A wrong unit seldom gives a round time. */
  private static int roundness(long count, long perDay) {
    return count % perDay == 0 ? 2 : count % (perDay / 86_400) == 0 ? 1 : 0;
  }
}
