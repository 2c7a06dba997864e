package dev.plumline.format.debezium;

import static java.util.Objects.requireNonNull;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The end of a Debezium payload, from its {@code source} field on. That is longer than most rows,
 * and from one message to the next only some digits and letters in its values change. So Jackson
 * reads it once, and a later one is held against it: a text that differs in those ways alone is
 * valid JSON too, with every value in the same place.
 */
final class DebeziumTail {
  private static final int LONGEST = 2048;

  /** PostgreSQL's JSON within a string. It has escapes, and nothing reads it. */
  private static final String UNREAD = "sequence";

  // What a byte may change to.
  private static final byte NOTHING = 0;
  private static final byte DIGIT = 1;
  private static final byte DIGIT_BUT_ZERO = 2;
  private static final byte UNESCAPED_ASCII = 3;

  /** The tail that matched last, which the nodes are slices of. */
  private final byte[] text;

  private final byte[] freedom;

  /** Its node is the first of the tail's fields. */
  final DebeziumSource source;

  private DebeziumTail(JsonDocument document, JsonValue first, int from, int to)
      throws BadRecordException {
    text = Arrays.copyOfRange(document.bytes(), from, to);
    freedom = freedom(text);
    source = DebeziumSource.of(requireNonNull(copy(document, first, from)));
    for (String name : DebeziumSource.NAMES) {
      JsonValue fixed = source.fields().field(name);
      if (fixed != null) {
        Arrays.fill(freedom, fixed.from, fixed.to, NOTHING);
      }
    }
  }

  /** The tail of the payload that a document has just read, or null if it has no usual one. */
  static @Nullable DebeziumTail of(JsonDocument document, JsonValue payload, int end)
      throws BadRecordException {
    JsonValue source = payload.field("source");
    if (source == null
        || !source.is(JsonKind.OBJECT)
        || source == payload.first
        || !isPlain(source)
        || holdsRow(source)) {
      return null;
    }
    int comma = source.from - 1;
    while (document.bytes()[comma] != ',') {
      comma--;
    }
    return end - comma > LONGEST ? null : new DebeziumTail(document, source, comma, end);
  }

  private static boolean holdsRow(@Nullable JsonValue field) {
    return field != null
        && (field.name.equals("before") || field.name.equals("after") || holdsRow(field.next));
  }

  /** Whether these fields and their own are all indexed, and are slices of the record. */
  private static boolean isPlain(@Nullable JsonValue first) {
    for (JsonValue node = first; node != null; node = node.next) {
      if (!node.indexed
          || (node.content != null && !node.name.equals(UNREAD))
          || !isPlain(node.first)) {
        return false;
      }
    }
    return true;
  }

  private @Nullable JsonValue copy(JsonDocument document, @Nullable JsonValue node, int start) {
    if (node == null) {
      return null;
    }
    JsonValue rest = copy(document, node.next, start);
    if (node.content != null) {
      return rest;
    }
    JsonValue copy = new JsonValue(document);
    copy.rename(node.name);
    copy.kind = node.kind;
    copy.content = text;
    copy.from = node.from - start;
    copy.to = node.to - start;
    copy.indexed = true;
    copy.first = copy(document, node.first, start);
    copy.next = rest;
    return copy;
  }

  private static byte[] freedom(byte[] json) {
    byte[] freedom = new byte[json.length];
    boolean inString = false;
    boolean inValue = false;
    int at = 0;
    while (at < json.length) {
      byte b = json[at];
      if (b == '\\') {
        at += json[at + 1] == 'u' ? 5 : 1;
      } else if (b == '"') {
        inString = !inString;
      } else if (inString) {
        freedom[at] = inValue && b > 0 ? UNESCAPED_ASCII : NOTHING;
      } else if (isDigit(b)) {
        freedom[at] = !isDigit(json[at - 1]) && isDigit(json[at + 1]) ? DIGIT_BUT_ZERO : DIGIT;
      } else if (b == ':' || b == ',' || b == '{') {
        inValue = b == ':';
      }
      at++;
    }
    return freedom;
  }

  private static boolean isDigit(byte b) {
    return b >= '0' && b <= '9';
  }

  /**
   * Reads the payload in a slice, parsing only what comes before this tail. Null if it has another
   * tail, or a fault.
   */
  @Nullable JsonValue read(JsonDocument document, byte[] message, int from, int to) {
    int start = to - text.length;
    if (start <= from || !turnTo(message, start)) {
      return null;
    }
    byte[] head = Arrays.copyOfRange(message, from, start + 1);
    head[head.length - 1] = '}';
    JsonValue payload;
    try {
      payload = document.read(head, 0, head.length, 2);
    } catch (BadRecordException e) {
      return null;
    }
    JsonValue last = payload.first;
    if (last == null) {
      return null;
    }
    while (last.next != null) {
      last = last.next;
    }
    last.next = source.fields();
    return payload;
  }

  private boolean turnTo(byte[] message, int start) {
    int at = 0;
    while (true) {
      int same = Arrays.mismatch(text, at, text.length, message, start + at, start + text.length);
      if (same < 0) {
        return true;
      }
      at += same;
      byte b = message[start + at];
      boolean allowed =
          switch (freedom[at]) {
            case DIGIT -> isDigit(b);
            case DIGIT_BUT_ZERO -> isDigit(b) && b != '0';
            case UNESCAPED_ASCII -> b >= ' ' && b != '"' && b != '\\';
            default -> false;
          };
      if (!allowed) {
        return false;
      }
      text[at++] = b;
    }
  }
}
