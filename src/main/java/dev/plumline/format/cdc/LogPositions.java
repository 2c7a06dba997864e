package dev.plumline.format.cdc;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.value.Bytes;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts of log positions, written so that their bytes sort as the log does. */
public final class LogPositions {
  private static final Pattern NUMBERED_FILE = Pattern.compile("(?<![0-9])[0-9]{1,18}$");
  private static final Pattern HEX_PARTS =
      Pattern.compile("\\p{XDigit}{1,16}(:\\p{XDigit}{1,16}){2}");

  private LogPositions() {}

  /** A whole number of any length, as a JSON number or string. */
  public static void number(@Nullable JsonValue value, String field, Bytes out)
      throws BadRecordException {
    if (value == null || value.from == value.to) {
      throw Rejects.noPosition(field);
    }
    byte[] bytes = value.bytes();
    int from = value.from;
    for (int at = from; at < value.to; at++) {
      if (bytes[at] < '0' || bytes[at] > '9') {
        throw Rejects.noPosition(field);
      }
      if (at == from && bytes[at] == '0') {
        from++;
      }
    }
    out.appendSortable(value.to - from).append(bytes, from, value.to);
  }

  /** A binlog's name, of which only the number counts: it outgrows its six digits. */
  public static void binlog(String name, String field, Bytes out) throws BadRecordException {
    Matcher number = NUMBERED_FILE.matcher(name);
    if (!number.find()) {
      throw Rejects.noPosition(field);
    }
    out.appendSortable(Long.parseLong(number.group()));
  }

  /** SQL Server's LSN, such as {@code 00000027:00000758:0005}. */
  public static void lsn(String lsn, String field, Bytes out) throws BadRecordException {
    if (!HEX_PARTS.matcher(lsn).matches()) {
      throw Rejects.noPosition(field);
    }
    for (String part : lsn.split(":", -1)) {
      out.appendSortable(Long.parseUnsignedLong(part, 16));
    }
  }
}
