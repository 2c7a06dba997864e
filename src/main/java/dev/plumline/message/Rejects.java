package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes rejects: their text, which PostgreSQL must be able to hold, and parts of their reasons.
 */
public final class Rejects {

  /** Starts the reason of a reject that no check foresaw. */
  public static final String UNFORESEEN =
      "Plumline failed on this record, which is a bug to report: ";

  private static final int MOST_DECODED_BYTES = 128 << 20;
  private static final int SHOWN_OF_VALUE = 80;
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",\r\n]|^\\s|\\s$|^$");

  private static final Pattern UNSTORABLE = Pattern.compile("[\\p{Cc}\\p{Cs}]");

  private Rejects() {}

  /** A record's reject. {@code owner} is what it is counted under, if that is known. */
  public static Event.Reject of(
      @Nullable String owner, Origin origin, String reason, byte[] record) {
    byte[] kept = record.length > Message.MAX_BYTES ? head(record) : record;
    String shown = asText(kept);
    boolean exact = Arrays.equals(shown.getBytes(UTF_8), kept);
    return new Event.Reject(owner, origin.toString(), storable(reason), shown, exact ? null : kept);
  }

  /** The same, with the bytes of a binary record beside what people can read and edit. */
  public static Event.Reject of(
      @Nullable String owner, Origin origin, String reason, byte[] shown, byte @Nullable [] raw) {
    Event.Reject text = of(owner, origin, reason, shown);
    return raw == null
        ? text
        : new Event.Reject(owner, text.origin(), text.reason(), text.record(), raw);
  }

  /** Whether a reject's record is no more than its raw bytes, as far as text can hold them. */
  public static boolean shows(byte[] record, byte[] raw) {
    return new String(record, UTF_8).equals(asText(raw));
  }

  private static String asText(byte[] bytes) {
    return new String(bytes, UTF_8).replace('\0', '\uFFFD');
  }

  /** The start of an oversized record, without a character that the cut would leave half of. */
  static byte[] head(byte[] record) {
    int end = Math.min(record.length, Message.HEAD_BYTES);
    int last = end - 1;
    while (last > Math.max(0, end - 4) && (record[last] & 0xC0) == 0x80) {
      last--;
    }
    // A character's first byte begins with as many ones as the character has bytes.
    boolean whole = last + Integer.numberOfLeadingZeros(~record[last] & 0xFF) - 24 <= end;
    return Arrays.copyOf(record, whole ? end : last);
  }

  /** A row as a line that the default CSV settings read back to the same values. */
  static byte[] csv(@Nullable String[] values) {
    StringJoiner line = new StringJoiner(",");
    for (String value : values) {
      if (value == null) {
        line.add("");
      } else if (NEEDS_QUOTES.matcher(value).find()) {
        line.add('"' + value.replace("\"", "\"\"") + '"');
      } else {
        line.add(value);
      }
    }
    return line.toString().getBytes(UTF_8);
  }

  /** A value from a record, fit to stand in a one-line sentence. */
  public static String quoted(String value) {
    boolean cut = value.codePointCount(0, value.length()) > SHOWN_OF_VALUE;
    String shown = cut ? value.substring(0, value.offsetByCodePoints(0, SHOWN_OF_VALUE)) : value;
    return '"' + storable(shown) + (cut ? "...\"" : "\"");
  }

  /** Spells out control characters and halves of surrogate pairs. */
  private static String storable(String text) {
    return UNSTORABLE
        .matcher(text)
        .replaceAll(unit -> "\\\\u" + HexFormat.of().toHexDigits(unit.group().charAt(0)));
  }

  public static String unforeseen(Throwable failure) {
    return UNFORESEEN
        + failure.getClass().getSimpleName()
        + (failure.getMessage() == null ? "" : " " + quoted(failure.getMessage()))
        + Arrays.stream(failure.getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("dev.plumline."))
            .findFirst()
            .map(frame -> " in " + frame.getFileName() + ":" + frame.getLineNumber())
            .orElse("");
  }

  /** Exponents and scales let a small record stand for more than the heap holds. */
  public static void limitGrowth(long decodedBytes) throws BadRecordException {
    if (decodedBytes > MOST_DECODED_BYTES) {
      throw new BadRecordException("the record takes more than 128 MiB when written out");
    }
  }

  public static BadRecordException repeated(String field) {
    return new BadRecordException("field " + quoted(field) + " appears twice in the record");
  }

  public static BadRecordException notInFormat(String format, String lacking) {
    return new BadRecordException(
        "the record has no " + lacking + ", so it is not " + format + "; check source.format");
  }

  public static BadRecordException noPosition(String field) {
    return new BadRecordException(
        "the record has no usable " + field + ", which order-by: log-position and $position need");
  }
}
