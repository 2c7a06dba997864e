package dev.plumline.export;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Cells;
import dev.plumline.value.Bytes;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives a row its directory. An encoded value is never empty, holds no slash and starts with no
 * dot, so no row can leave the export's path; and no two values have the same encoding.
 */
final class Prefix {
  /** What local file systems and MinIO take for one name. */
  private static final int LONGEST_NAME = 255;

  private static final byte[] NULL = "%null".getBytes(US_ASCII);
  private static final byte[] EMPTY = "%empty".getBytes(US_ASCII);
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  /** Stands for a column that the table lacks. */
  static final Part MISSING = (row, out) -> out.append(NULL);

  /** A piece of the template. */
  interface Part {
    void append(Cells row, Bytes out);
  }

  private final Part[] parts;
  private final int longest;

  /** To be set before each row is rendered. */
  final SourceTime sourceTime;

  Prefix(List<Part> parts, int longest, SourceTime sourceTime) {
    this.sourceTime = sourceTime;
    this.parts = parts.toArray(Part[]::new);
    this.longest = longest;
  }

  static Part text(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return (row, out) -> out.append(bytes);
  }

  static Part value(int place) {
    return (row, out) -> {
      if (row.hasValue(place)) {
        encode(row.array(), row.from(place), row.to(place), out);
      } else {
        out.append(NULL);
      }
    };
  }

  /**
   * Replaces the content of {@code out} with the row's prefix.
   *
   * @return why the store cannot take it, or null if it can
   */
  @Nullable String render(Cells row, Bytes out) {
    out.truncate(0);
    for (Part part : parts) {
      part.append(row, out);
    }
    return excess(out, longest);
  }

  static @Nullable String excess(Bytes prefix, int longest) {
    if (prefix.length() > longest) {
      return "is longer than the " + longest + " bytes that the store has room for";
    }
    if (prefix.length() > LONGEST_NAME) {
      for (int at = 0, name = 0; at < prefix.length(); at++) {
        name = prefix.array()[at] == '/' ? 0 : name + 1;
        if (name > LONGEST_NAME) {
          return "has a directory name longer than " + LONGEST_NAME + " bytes";
        }
      }
    }
    return null;
  }

  /** Appends a value, which is valid UTF-8, in percent-encoding. */
  static void encode(byte[] text, int from, int to, Bytes out) {
    if (from == to) {
      out.append(EMPTY);
    }
    for (int at = from; at < to; ) {
      int size = text[at] >= 0 ? 1 : Integer.numberOfLeadingZeros(~text[at] << 24);
      int character = size == 1 ? text[at] : text[at] & (0x7F >> size);
      for (int next = 1; next < size; next++) {
        character = (character << 6) | (text[at + next] & 0x3F);
      }
      boolean kept =
          Character.isLetterOrDigit(character)
              || character == '-'
              || (at > from && (character == '.' || character == '_'));
      for (int end = at + size; at < end; at++) {
        if (kept) {
          out.append(text[at]);
        } else {
          out.append('%').append(HEX.toHighHexDigit(text[at])).append(HEX.toLowHexDigit(text[at]));
        }
      }
    }
  }
}
