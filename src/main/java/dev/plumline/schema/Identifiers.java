package dev.plumline.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.db.Fingerprint;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The names that a source's schemas, tables and fields get in the target. */
public final class Identifiers {
  private static final int MOST_BYTES = 63;
  private static final int SUFFIX_BYTES = 9;

  private Identifiers() {}

  /**
   * The names to try for a spelling, the usual one first. A later one is for when another spelling
   * has taken those before it. The last belongs to this spelling alone.
   */
  public static List<String> of(String spelling) {
    return Stream.of(folded(spelling), spelling, marked(spelling))
        .filter(Identifiers::fits)
        .distinct()
        .toList();
  }

  static String folded(String spelling) {
    return spelling.equals(spelling.toUpperCase(Locale.ROOT))
        ? spelling.toLowerCase(Locale.ROOT)
        : spelling;
  }

  private static boolean fits(String name) {
    return !name.isEmpty()
        && name.length() <= MOST_BYTES
        && name.getBytes(UTF_8).length <= MOST_BYTES
        && name.codePoints().allMatch(Identifiers::storable);
  }

  private static boolean storable(int character) {
    return character != 0 && Character.getType(character) != Character.SURROGATE;
  }

  /** As much of its start as has room, and then its fingerprint. */
  private static String marked(String spelling) {
    StringBuilder start = new StringBuilder();
    int bytes = 0;
    for (int character : folded(spelling).codePoints().limit(MOST_BYTES).toArray()) {
      String next = storable(character) ? Character.toString(character) : "_";
      bytes += next.getBytes(UTF_8).length;
      if (bytes <= MOST_BYTES - SUFFIX_BYTES) {
        start.append(next);
      }
    }
    return start + "_" + HexFormat.of().toHexDigits((int) Fingerprint.of(spelling));
  }
}
