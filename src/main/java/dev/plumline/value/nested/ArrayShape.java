package dev.plumline.value.nested;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Walks an array, in PostgreSQL's literal or in JSON, and requires it to be rectangular. */
final class ArrayShape {
  static final int MAX_DIMENSIONS = 6;

  private static final Pattern BOUNDS =
      Pattern.compile("\\s*\\[(?:([+-]?\\d{1,9}):)?([+-]?\\d{1,9})]\\s*");

  /** Is told of each element. */
  interface Elements {
    /** The kind is null for the text of a literal, and the text is null for a null. */
    void accept(@Nullable JsonKind kind, byte @Nullable [] text, int from, int to)
        throws BadValueException;
  }

  private final IntConsumer marks;
  private final Elements elements;
  private final int[] lengths = new int[MAX_DIMENSIONS];
  private final int[] lowerBounds = new int[MAX_DIMENSIONS];
  private final Bytes item = new Bytes();
  private int dimensions;
  private int at;

  /** {@code marks} is told of the characters that open an array, close it and separate members. */
  ArrayShape(IntConsumer marks, Elements elements) {
    this.marks = marks;
    this.elements = elements;
  }

  /** Of the last array walked; none if it was empty. */
  int dimensions() {
    return dimensions;
  }

  int length(int dimension) {
    return lengths[dimension];
  }

  int lowerBound(int dimension) {
    return lowerBounds[dimension];
  }

  boolean startsAtOne() {
    return Arrays.stream(lowerBounds, 0, dimensions).allMatch(bound -> bound == 1);
  }

  private void reset() {
    dimensions = 0;
    Arrays.fill(lengths, -1);
    Arrays.fill(lowerBounds, 1);
  }

  void walkLiteral(byte[] text, int from, int to) throws BadValueException {
    reset();
    at = Ascii.start(text, from, to);
    List<Integer> declared = at < to && text[at] == '[' ? readBounds(text, to) : List.of();
    require(peek(text, to) == '{');
    walkBraces(text, to, 0);
    require(Ascii.start(text, at, to) == to);
    require(
        declared.isEmpty()
            || declared.equals(Arrays.stream(lengths, 0, dimensions).boxed().toList()));
  }

  /** Reads the likes of {@code [0:2]=}, and gives the lengths that they declare. */
  private List<Integer> readBounds(byte[] text, int to) throws BadValueException {
    int start = at;
    while (at < to && text[at] != '=') {
      at++;
    }
    Matcher bounds = BOUNDS.matcher(Ascii.string(text, start, at++));
    List<Integer> declared = new ArrayList<>();
    while (bounds.regionStart() < bounds.regionEnd()) {
      require(bounds.lookingAt() && declared.size() < MAX_DIMENSIONS);
      int lower = bounds.group(1) == null ? 1 : Integer.parseInt(bounds.group(1));
      lowerBounds[declared.size()] = lower;
      declared.add(Integer.parseInt(bounds.group(2)) - lower + 1);
      bounds.region(bounds.end(), bounds.regionEnd());
    }
    return declared;
  }

  private void walkBraces(byte[] text, int to, int depth) throws BadValueException {
    open(depth);
    at++;
    int count = 0;
    for (; peek(text, to) != '}'; count++) {
      if (count > 0) {
        require(text[at++] == ',');
        marks.accept(',');
      }
      if (peek(text, to) == '{') {
        walkBraces(text, to, depth + 1);
      } else {
        elementAt(depth);
        readElement(text, to);
      }
    }
    at++;
    close(depth, count);
  }

  private void readElement(byte[] text, int to) throws BadValueException {
    boolean quoted = text[at] == '"';
    boolean escapes = false;
    at += quoted ? 1 : 0;
    item.clear();
    int kept = 0;
    for (; at < to && (quoted ? text[at] != '"' : text[at] != ',' && text[at] != '}'); at++) {
      boolean escape = text[at] == '\\';
      require(escape ? ++at < to : quoted || (text[at] != '"' && text[at] != '{'));
      escapes |= escape;
      item.append(text[at]);
      if (quoted || escape || !Ascii.isSpace(text[at])) {
        kept = item.length();
      }
    }
    require(at < to && (quoted || kept > 0));
    at += quoted ? 1 : 0;
    boolean isNull = !quoted && !escapes && isNull(item.array(), 0, kept);
    elements.accept(null, isNull ? null : item.array(), 0, kept);
  }

  static boolean isNull(byte[] text, int from, int to) {
    return to - from == 4 && Ascii.abbreviates(text, from, to, "null");
  }

  /** The next byte that is not white space, which must exist. */
  private byte peek(byte[] text, int to) throws BadValueException {
    at = Ascii.start(text, at, to);
    require(at < to);
    return text[at];
  }

  /** With {@code flat}, an array within the array is an element, not a further dimension. */
  void walkJson(byte[] text, int from, int to, boolean flat) throws BadValueException {
    reset();
    byte[] json = Arrays.copyOfRange(text, from, to);
    try (JsonParser parser = JsonSyntax.parser(json, 0, json.length)) {
      parser.nextToken();
      walkBrackets(parser, json, 0, flat);
      require(parser.nextToken() == null);
    } catch (IOException e) {
      throw JsonSyntax.invalid(e);
    }
  }

  private void walkBrackets(JsonParser parser, byte[] json, int depth, boolean flat)
      throws IOException, BadValueException {
    open(depth);
    int count = 0;
    for (; parser.nextToken() != JsonToken.END_ARRAY; count++) {
      if (count > 0) {
        marks.accept(',');
      }
      JsonToken token = parser.currentToken();
      if (token == JsonToken.START_ARRAY && !flat) {
        walkBrackets(parser, json, depth + 1, flat);
        continue;
      }
      elementAt(depth);
      if (token == JsonToken.VALUE_NULL) {
        elements.accept(null, null, 0, 0);
      } else if (token.isScalarValue()) {
        byte[] text = JsonSyntax.utf8(parser.getText());
        JsonKind kind =
            token.isNumeric()
                ? JsonKind.NUMBER
                : token.isBoolean() ? JsonKind.BOOLEAN : JsonKind.STRING;
        elements.accept(kind, text, 0, text.length);
      } else {
        int start = (int) parser.currentTokenLocation().getByteOffset();
        int end = (int) parser.skipChildren().currentLocation().getByteOffset();
        elements.accept(
            token == JsonToken.START_ARRAY ? JsonKind.ARRAY : JsonKind.OBJECT, json, start, end);
      }
    }
    close(depth, count);
  }

  private void open(int depth) throws BadValueException {
    if (depth == MAX_DIMENSIONS) {
      throw new BadValueException("has more than " + MAX_DIMENSIONS + " dimensions");
    }
    marks.accept('{');
  }

  private void elementAt(int depth) throws BadValueException {
    if (dimensions == 0 && (depth + 1 == MAX_DIMENSIONS || lengths[depth + 1] < 0)) {
      dimensions = depth + 1;
    }
    requireRectangular(dimensions == depth + 1);
  }

  private void close(int depth, int count) throws BadValueException {
    requireRectangular(
        (lengths[depth] < 0 || lengths[depth] == count)
            && (dimensions == 0 || (depth < dimensions && count > 0)));
    lengths[depth] = count;
    marks.accept('}');
  }

  private static void requireRectangular(boolean holds) throws BadValueException {
    if (!holds) {
      throw new BadValueException(
          "has inner arrays of different sizes, which an array column cannot hold");
    }
  }

  private static void require(boolean holds) throws BadValueException {
    if (!holds) {
      throw new BadValueException("is not an array, such as {1,2} or [1,2]");
    }
  }
}
