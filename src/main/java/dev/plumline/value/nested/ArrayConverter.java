package dev.plumline.value.nested;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An array, stored as PostgreSQL's literal of its elements' stored forms. */
public final class ArrayConverter extends Converter {
  /** Exponents let a short text stand for a very long one. */
  private static final int MAX_BYTES = 64 << 20;

  private static final Pattern BOUNDED = Pattern.compile("[\\[\\]\\d\\s:+-]++=");

  private final Converter element;
  private final boolean ofJson;

  private final Bytes item = new Bytes();
  private final Bytes body = new Bytes();
  private final ArrayShape shape = new ArrayShape(body::append, this::convert);

  public ArrayConverter(Converter element) {
    super(element.family() + "[]");
    this.element = element;
    ofJson = element instanceof JsonConverter;
  }

  @Override
  public void setExact(boolean exact) {
    element.setExact(exact);
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    int start = Ascii.start(text, from, to);
    if (start < to
        && text[start] == '['
        && !BOUNDED.matcher(Ascii.string(text, start, to)).lookingAt()) {
      return fromJson(JsonKind.ARRAY, text, start, to, out);
    }
    body.clear();
    shape.walkLiteral(text, start, to);
    return finish(out);
  }

  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind == JsonKind.STRING) {
      return fromText(text, from, to, out);
    }
    if (kind != JsonKind.ARRAY) {
      throw new BadValueException("is not an array");
    }
    body.clear();
    shape.walkJson(text, from, to, ofJson || element instanceof ArrayConverter);
    return finish(out);
  }

  private boolean finish(Bytes out) {
    if (shape.dimensions() == 0) {
      out.append('{').append('}');
      return true;
    }
    if (!shape.startsAtOne()) {
      for (int i = 0; i < shape.dimensions(); i++) {
        out.append(
            "[" + shape.lowerBound(i) + ":" + (shape.lowerBound(i) + shape.length(i) - 1) + "]");
      }
      out.append('=');
    }
    out.append(body.array(), 0, body.length());
    return true;
  }

  /** Adds an element to the literal. */
  private void convert(@Nullable JsonKind kind, byte @Nullable [] text, int from, int to)
      throws BadValueException {
    item.clear();
    try {
      if (text != null
          && (kind == null
              ? element.fromText(text, from, to, item)
              : element.fromJson(kind, text, from, to, item))) {
        appendItem(item.array(), item.length());
      } else {
        body.append("NULL");
      }
    } catch (BadValueException e) {
      throw new BadValueException("has an element that " + e.getMessage());
    }
    if (body.length() > MAX_BYTES) {
      throw new BadValueException("takes more than 64 MiB when written out");
    }
  }

  private void appendItem(byte[] text, int length) {
    boolean bare = length > 0 && !ArrayShape.isNull(text, 0, length);
    for (int at = 0; bare && at < length; at++) {
      bare = !Ascii.isSpace(text[at]) && "{},\"\\".indexOf(text[at]) < 0;
    }
    if (bare) {
      body.append(text, 0, length);
      return;
    }
    body.append('"');
    for (int at = 0; at < length; at++) {
      if (text[at] == '"' || text[at] == '\\') {
        body.append('\\');
      }
      body.append(text[at]);
    }
    body.append('"');
  }

  @Override
  public void key(byte[] stored, int from, int to, Bytes out) {
    appendForm(stored, from, to, false, out);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    appendForm(stored, from, to, true, out);
  }

  /** The elements in order, with nulls last, and then the shape. */
  private void appendForm(byte[] stored, int start, int end, boolean sorted, Bytes out) {
    ArrayShape.Elements forms =
        (kind, text, from, to) -> {
          if (text == null) {
            out.append(2);
          } else if (sorted) {
            element.sortKey(text, from, to, out.append(1));
          } else {
            element.key(text, from, to, item.clear());
            out.append(1).appendSized(item.array(), 0, item.length());
          }
        };
    ArrayShape walked = walkStored(stored, start, end, new ArrayShape(mark -> {}, forms));
    out.append(0).append(walked.dimensions());
    for (int i = 0; i < walked.dimensions(); i++) {
      out.appendSortable(walked.length(i));
    }
    for (int i = 0; i < walked.dimensions(); i++) {
      out.appendSigned(walked.lowerBound(i), 4);
    }
  }

  /** A JSON array, or the literal in a string where an array would read back as another value. */
  @Override
  public void toJson(byte[] stored, int start, int end, Bytes out) {
    if (ofJson || element instanceof ArrayConverter || stored[start] == '[') {
      Ascii.appendJsonString(stored, start, end, out);
      return;
    }
    IntConsumer marks = mark -> out.append(mark == '{' ? '[' : mark == '}' ? ']' : mark);
    ArrayShape.Elements values =
        (kind, text, from, to) -> {
          if (text == null) {
            out.append("null");
          } else {
            element.toJson(text, from, to, out);
          }
        };
    walkStored(stored, start, end, new ArrayShape(marks, values));
  }

  static ArrayShape walkStored(byte[] stored, int from, int to, ArrayShape walker) {
    try {
      walker.walkLiteral(stored, from, to);
      return walker;
    } catch (BadValueException e) {
      throw new IllegalStateException("a stored value " + e.getMessage(), e);
    }
  }

  @Override
  public boolean checked() {
    return element.checked();
  }
}
