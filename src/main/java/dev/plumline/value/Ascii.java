package dev.plumline.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Locale;

/** The ASCII syntax within UTF-8 slices. */
public final class Ascii {
  private static final byte[] HEX_DIGITS = "0123456789abcdef".getBytes(UTF_8);

  private Ascii() {}

  public static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }

  public static boolean isSpace(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
  }

  /** Where a slice starts once leading white space is left out. */
  public static int start(byte[] text, int from, int to) {
    int at = from;
    while (at < to && isSpace(text[at])) {
      at++;
    }
    return at;
  }

  /** Where a slice ends once trailing white space is left out. */
  public static int end(byte[] text, int from, int to) {
    int at = to;
    while (at > from && isSpace(text[at - 1])) {
      at--;
    }
    return at;
  }

  public static String string(byte[] text, int from, int to) {
    return new String(text, from, to - from, UTF_8);
  }

  /** A slice in lower case, without the white space around it. */
  public static String folded(byte[] text, int from, int to) {
    int start = start(text, from, to);
    return string(text, start, end(text, start, to)).toLowerCase(Locale.ROOT);
  }

  /** Whether a slice, in any letter case, is how a lower-case word starts. */
  public static boolean abbreviates(byte[] text, int from, int to, String word) {
    if (to - from > word.length()) {
      return false;
    }
    for (int at = from; at < to; at++) {
      int c = text[at] >= 'A' && text[at] <= 'Z' ? text[at] | 0x20 : text[at];
      if (c != word.charAt(at - from)) {
        return false;
      }
    }
    return true;
  }

  public static void refuseNul(byte[] text, int from, int to) throws BadValueException {
    for (int at = from; at < to; at++) {
      if (text[at] == 0) {
        throw new BadValueException("has a NUL character, which the database cannot store");
      }
    }
  }

  /** The byte that two hex digits stand for. */
  public static int hexPair(byte[] text, int at) {
    return HexFormat.fromHexDigit(text[at]) << 4 | HexFormat.fromHexDigit(text[at + 1]);
  }

  public static void appendHex(int singleByte, Bytes out) {
    out.append(HEX_DIGITS[(singleByte >> 4) & 15]).append(HEX_DIGITS[singleByte & 15]);
  }

  /** As an element of an array or of an hstore is quoted. */
  public static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  public static void appendJsonString(byte[] text, int from, int to, Bytes out) {
    out.append('"');
    int copied = from;
    for (int at = from; at < to; at++) {
      byte c = text[at];
      if (c == '"' || c == '\\' || (c >= 0 && c < ' ')) {
        out.append(text, copied, at).append('\\');
        copied = at + 1;
        switch (c) {
          case '"', '\\' -> out.append(c);
          case '\n' -> out.append('n');
          case '\r' -> out.append('r');
          case '\t' -> out.append('t');
          default -> appendHex(c, out.append("u00"));
        }
      }
    }
    out.append(text, copied, to).append('"');
  }

  /** In bytea's hex format. */
  public static void appendBytea(byte[] bytes, int from, int to, Bytes out) {
    out.append('\\').append('x');
    for (int at = from; at < to; at++) {
      appendHex(bytes[at], out);
    }
  }
}
