package dev.plumline.value.nested;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import dev.plumline.value.number.Decimal;
import dev.plumline.value.text.DatabaseEncoding;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.SortedMap;
import java.util.TreeMap;

/** json and jsonb, stored as they were written and compared as jsonb is. */
public final class JsonConverter extends Converter {
  // The kinds of value in jsonb's order. An empty array at the top sorts before all.
  private static final int EMPTY = 0;
  private static final int NULL = 1;
  private static final int STRING = 2;
  private static final int NUMBER = 3;
  private static final int BOOLEAN = 4;
  private static final int ARRAY = 5;
  private static final int OBJECT = 6;

  private static final Comparator<byte[]> KEY_ORDER =
      Comparator.<byte[]>comparingInt(key -> key.length).thenComparing(Arrays::compareUnsigned);

  private final boolean binary;
  private final boolean unicode;
  private final DatabaseEncoding encoding;
  private final Decimal number = new Decimal();

  public JsonConverter(ColumnType type, ParseOptions options) {
    super("json");
    binary = type.name().equals("jsonb");
    unicode = options.databaseEncoding().equals("UTF8");
    encoding = new DatabaseEncoding(options);
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    encoding.check(text, from, to);
    JsonSyntax.check(text, from, to);
    if (binary) {
      checkForJsonb(text, from, to);
    }
    out.append(text, from, to);
    return true;
  }

  /** Walks valid JSON for the escapes and numbers that json takes and jsonb does not. */
  private void checkForJsonb(byte[] text, int from, int to) throws BadValueException {
    boolean inString = false;
    int at = from;
    while (at < to) {
      int start = at++;
      if (text[start] == '"') {
        inString = !inString;
      } else if (text[start] == '\\') {
        at = text[at] == 'u' ? afterUnicodeEscape(text, start) : at + 1;
      } else if (!inString && Ascii.isDigit(text[start])) {
        while (at < to && (Ascii.isDigit(text[at]) || ".eE+-".indexOf(text[at]) >= 0)) {
          at++;
        }
        number.read(text, start, at, '.');
        number.requireNumericRange();
      }
    }
  }

  private static int afterUnicodeEscape(byte[] text, int at) throws BadValueException {
    char unit = escaped(text, at);
    if (unit == 0) {
      throw new BadValueException("has \\u0000, which jsonb cannot store");
    }
    if (!Character.isSurrogate(unit)) {
      return at + 6;
    }
    if (text[at + 6] != '\\'
        || text[at + 7] != 'u'
        || !Character.isSurrogatePair(unit, escaped(text, at + 6))) {
      throw JsonSyntax.halfCharacter();
    }
    return at + 12;
  }

  private static char escaped(byte[] text, int at) {
    return (char) (Ascii.hexPair(text, at + 2) << 8 | Ascii.hexPair(text, at + 4));
  }

  /** A string that holds an object or an array is that JSON. Any other is a JSON string. */
  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    int start = Ascii.start(text, from, to);
    boolean structure = start < to && (text[start] == '{' || text[start] == '[');
    if (kind != JsonKind.STRING || (structure && JsonSyntax.isValid(text, from, to))) {
      return fromText(text, from, to, out);
    }
    Bytes quoted = new Bytes();
    Ascii.appendJsonString(text, from, to, quoted);
    return fromText(quoted.array(), 0, quoted.length(), out);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    try (JsonParser parser = JsonSyntax.parser(stored, from, to)) {
      parser.nextToken();
      int start = out.length();
      appendSortKey(parser, out);
      if (out.array()[start] == ARRAY && out.length() == start + 2) {
        out.array()[start] = EMPTY;
      }
    } catch (IOException e) {
      throw new UncheckedIOException("a stored value is not JSON", e);
    }
  }

  private void appendSortKey(JsonParser parser, Bytes out) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        SortedMap<byte[], byte[]> members = new TreeMap<>(KEY_ORDER);
        Bytes member = new Bytes();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
          byte[] key = parser.getText().getBytes(UTF_8);
          parser.nextToken();
          member.clear();
          appendSortKey(parser, member);
          members.put(key, member.toArray());
        }
        out.append(OBJECT).appendSortable(members.size());
        members.forEach((key, value) -> out.append(key).append(0).append(value));
      }
      case START_ARRAY -> {
        Bytes elements = new Bytes();
        int count = 0;
        for (; parser.nextToken() != JsonToken.END_ARRAY; count++) {
          appendSortKey(parser, elements);
        }
        out.append(ARRAY).appendSortable(count).append(elements.array(), 0, elements.length());
      }
      case VALUE_NULL -> out.append(NULL);
      case VALUE_STRING -> out.append(STRING).append(parser.getText()).append(0);
      case VALUE_TRUE, VALUE_FALSE -> out.append(BOOLEAN).append(parser.getBooleanValue() ? 1 : 0);
      default -> {
        byte[] digits = parser.getText().getBytes(UTF_8);
        number.read(digits, 0, digits.length, '.');
        number.appendSortKey(out.append(NUMBER));
      }
    }
  }

  /** On one line. In valid JSON a line break can only be white space. */
  @Override
  public void toJson(byte[] stored, int from, int to, Bytes out) {
    for (int at = from; at < to; at++) {
      out.append(stored[at] == '\n' || stored[at] == '\r' ? ' ' : stored[at]);
    }
  }

  /** In another encoding, which escapes jsonb takes depends on the database's version. */
  @Override
  public boolean checked() {
    return unicode;
  }
}
