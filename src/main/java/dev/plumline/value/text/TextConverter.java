package dev.plumline.value.text;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;

/** The character types, and every type that only the database can judge. */
public class TextConverter extends Converter {
  /** The most bytes in a name or an enum's label. */
  static final int NAME_BYTES = 63;

  /** What a type does with spaces at the end of a value. */
  private enum Spaces {
    /** They count like any character. */
    COUNT,
    /** Those past the length limit are dropped. */
    SPILL,
    /** As SPILL, and comparisons ignore them. */
    PAD
  }

  private final DatabaseEncoding encoding;
  private final Spaces spaces;
  private final int limit;
  private final boolean limitInBytes;
  private final boolean checked;

  private TextConverter(
      String family, ParseOptions options, Spaces spaces, int limit, boolean checked) {
    super(family);
    this.encoding = new DatabaseEncoding(options);
    this.spaces = spaces;
    this.limit = limit;
    this.limitInBytes = spaces == Spaces.COUNT || options.databaseEncoding().equals("SQL_ASCII");
    this.checked = checked;
  }

  /** For a type that the database judges, with values of at most so many bytes. */
  public TextConverter(String family, ParseOptions options, int limit) {
    this(family, options, Spaces.COUNT, limit, false);
  }

  public static TextConverter unknown(ParseOptions options) {
    return new TextConverter("text", options, Integer.MAX_VALUE);
  }

  public static TextConverter of(ColumnType type, ParseOptions options) {
    int limit = type.modifier() < 0 ? Integer.MAX_VALUE : type.modifier() - 4;
    return switch (type.name()) {
      case "name" -> new TextConverter("text", options, Spaces.COUNT, NAME_BYTES, true);
      case "char" -> new TextConverter("text", options, Spaces.COUNT, 1, true);
      case "bpchar" -> new TextConverter("text", options, Spaces.PAD, limit, true);
      default -> new TextConverter("text", options, Spaces.SPILL, limit, true);
    };
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    encoding.check(text, from, to);
    out.append(text, from, to - from <= limit ? to : cut(text, from, to));
    return true;
  }

  /** Where the longest start of the text that fits ends. Only spaces may be cut off. */
  private int cut(byte[] text, int from, int to) throws BadValueException {
    int at = from;
    for (int count = 0; count < limit && at < to; count++) {
      do {
        at++;
      } while (!limitInBytes && at < to && (text[at] & 0xC0) == 0x80);
    }
    if (at < to
        && (spaces == Spaces.COUNT
            || (exact() && spaces == Spaces.SPILL)
            || withoutSpaces(text, at, to) > at)) {
      throw new BadValueException(
          "is longer than the column's " + limit + (limitInBytes ? " bytes" : " characters"));
    }
    return at;
  }

  private static int withoutSpaces(byte[] text, int from, int to) {
    int end = to;
    while (end > from && text[end - 1] == ' ') {
      end--;
    }
    return end;
  }

  /** An object or an array is stored as its JSON text. */
  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    return fromText(text, from, to, out);
  }

  @Override
  public void key(byte[] stored, int from, int to, Bytes out) {
    out.append(stored, from, spaces == Spaces.PAD ? withoutSpaces(stored, from, to) : to);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    key(stored, from, to, out);
    out.append(0);
  }

  @Override
  public boolean checked() {
    return checked;
  }
}
