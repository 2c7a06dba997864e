package dev.plumline.schema.types;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A type as a source declares it.
 *
 * @param name in lower case, without what stands in parentheses: {@code bigint unsigned}
 * @param length its length, its digits, or a time's digits after the point; negative if not given
 * @param scale a number's digits after the point; {@link #NONE} if not given
 */
public record DeclaredType(String name, int length, int scale) {
  public static final int NONE = Integer.MIN_VALUE;

  private static final Pattern MODIFIERS =
      Pattern.compile("\\( ?(\\d{1,9})(?: ?, ?(-?\\d{1,9}))? ?\\)");

  /** From text such as {@code DECIMAL(6,2) UNSIGNED} or {@code timestamp(3) with time zone}. */
  public static DeclaredType parse(String text) {
    int open = text.indexOf('(');
    int close = text.lastIndexOf(')');
    if (open < 0 || close < open) {
      return new DeclaredType(words(text), NONE, NONE);
    }
    String name = words(text.substring(0, open) + text.substring(close + 1));
    Matcher given = MODIFIERS.matcher(text).region(open, close + 1);
    if (!given.matches()) {
      return new DeclaredType(name, NONE, NONE);
    }
    int scale = given.group(2) == null ? 0 : Integer.parseInt(given.group(2));
    return new DeclaredType(name, Integer.parseInt(given.group(1)), scale);
  }

  /** From JDBC's metadata, whose size of a time counts characters, and whose scale its digits. */
  public static DeclaredType ofJdbc(String typeName, int size, int scale) {
    DeclaredType written = parse(typeName);
    if (written.length >= 0) {
      return written;
    }
    return written.name.contains("time")
        ? new DeclaredType(written.name, scale, NONE)
        : new DeclaredType(written.name, size, scale);
  }

  private static String words(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  String firstWord() {
    return name.split(" ", 2)[0];
  }

  boolean has(String word) {
    return List.of(name.split(" ", -1)).contains(word);
  }
}
