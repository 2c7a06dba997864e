package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import dev.plumline.value.nested.JsonSyntax;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record of a binary format as JSON, and indexes its upper levels on the way, so that the
 * text need not be parsed. A record past a limit throws at once. A bad value throws only in {@link
 * #finish}, so that the caller has read to the next record. One thread uses a builder.
 */
public final class JsonBuilder {
  /** A name for each field, and two digits for each byte, make the text longer than the record. */
  private static final int MAX_BYTES = 4 * Message.MAX_BYTES;

  private static final byte[] NULL = "null".getBytes(UTF_8);
  private static final byte[] TRUE = "true".getBytes(UTF_8);
  private static final byte[] FALSE = "false".getBytes(UTF_8);

  /** A field's name, and the same in JSON with its colon. It is made once for all records. */
  public record Name(String text, byte[] json) {
    public static Name of(String text) {
      byte[] bytes = text.getBytes(UTF_8);
      Bytes json = new Bytes();
      Ascii.appendJsonString(bytes, 0, bytes.length, json);
      return new Name(text.intern(), json.append(':').toArray());
    }
  }

  /** An object or array that is open, or else the top. */
  private static final class Level {
    private @Nullable JsonValue node;
    private @Nullable JsonValue last;
    private boolean object;
    private boolean indexed;
    private boolean empty;
  }

  private final JsonDocument document = new JsonDocument();
  private final Utf8Check utf8 = new Utf8Check();
  private final Bytes text = new Bytes();
  private final Level[] open = new Level[JsonDocument.MAX_DEPTH + 1];
  private final int levels;
  private int depth;
  private String name = "";
  private @Nullable String flaw;

  /** Objects are indexed to so many levels, as by {@link JsonDocument#read}. */
  public JsonBuilder(int levels) {
    this.levels = levels;
    Arrays.setAll(open, unused -> new Level());
    open[0].indexed = true;
  }

  /** Starts a record. The values of the one before are no longer valid. */
  public void begin() {
    document.clear();
    text.shrink();
    text.clear();
    depth = 0;
    open[0].empty = true;
    name = "";
    flaw = null;
  }

  /** The record's one value. */
  public JsonValue finish() throws BadRecordException {
    if (flaw != null) {
      throw new BadRecordException(flaw);
    }
    document.over(text.array());
    return requireNonNull(open[0].last);
  }

  /** What has been written, for the reject of a record that cannot be finished. */
  public byte[] soFar() {
    byte[] written = text.toArray();
    return depth == 0 ? written : Rejects.head(written);
  }

  /** Names the next value, in an object. */
  public void name(Name next) {
    separate(open[depth]);
    text.append(next.json);
    if (open[depth].indexed) {
      name = next.text;
    }
  }

  /** The same for a name that is part of the record, as a map's key is. */
  public void name(byte[] bytes, int from, int to) {
    separate(open[depth]);
    if (open[depth].indexed) {
      name = new String(bytes, from, to - from, UTF_8);
    }
    appendString(bytes, from, to);
    text.append(':');
  }

  public void openObject() throws BadRecordException {
    open(true);
  }

  public void openArray() throws BadRecordException {
    open(false);
  }

  /** Closes the object or array that was opened last. */
  public void close() {
    Level level = open[depth--];
    text.append(level.object ? '}' : ']');
    end(level.node);
  }

  public void nullValue() throws BadRecordException {
    literal(null, NULL);
  }

  public void bool(boolean value) throws BadRecordException {
    literal(JsonKind.BOOLEAN, value ? TRUE : FALSE);
  }

  public void integer(long value) throws BadRecordException {
    JsonValue node = start(JsonKind.NUMBER);
    text.appendDecimal(value);
    end(node);
  }

  /** The fewest digits that give the same number. NaN and the infinities are strings. */
  public void real(double value) throws BadRecordException {
    real(NumberOutput.toString(value, true), Double.isFinite(value));
  }

  public void real(float value) throws BadRecordException {
    real(NumberOutput.toString(value, true), Float.isFinite(value));
  }

  private void real(String digits, boolean finite) throws BadRecordException {
    if (finite) {
      number(digits);
    } else {
      string(digits);
    }
  }

  /** Takes text that is a number in JSON. */
  public void number(String digits) throws BadRecordException {
    literal(JsonKind.NUMBER, digits.getBytes(UTF_8));
  }

  public void string(String value) throws BadRecordException {
    byte[] bytes = value.getBytes(UTF_8);
    string(bytes, 0, bytes.length);
  }

  /** Takes bytes that should be UTF-8. */
  public void string(byte[] bytes, int from, int to) throws BadRecordException {
    JsonValue node = start(JsonKind.STRING);
    appendString(bytes, from, to);
    if (node == null) {
      return;
    }
    node.from++;
    node.to = text.length() - 1;
    if (node.to - node.from != to - from) {
      node.content = Arrays.copyOfRange(bytes, from, to);
      node.from = 0;
      node.to = to - from;
    }
  }

  /** Takes bytes that should be a JSON text, and writes the value that it stands for. */
  public void json(byte[] bytes, int from, int to) throws BadRecordException {
    try {
      JsonSyntax.check(bytes, from, to);
    } catch (BadValueException e) {
      badValue(String.valueOf(e.getMessage()));
      return;
    }
    requireUtf8(bytes, from, to);
    JsonValue node = start(null);
    int start = text.length();
    text.append(bytes, from, to);
    if (node != null && flaw == null) {
      document.over(text.array());
      document.parse(node, start, text.length(), 0);
    }
  }

  /**
   * As {@link #json}, for a field whose type is JSON. A column gets its very text, so that a null
   * stays JSON's own and a string keeps its quotes.
   */
  public void document(byte[] bytes, int from, int to) throws BadRecordException {
    int start = text.length();
    json(bytes, from, to);
    JsonValue node = open[depth].last;
    if (node != null && flaw == null && open[depth].indexed) {
      if (node.isNull() || node.is(JsonKind.STRING)) {
        node.kind = JsonKind.OBJECT;
        node.content = null;
        node.broken = false;
      } else if (node.is(JsonKind.NUMBER) || node.is(JsonKind.BOOLEAN)) {
        return;
      }
      node.from = start;
      node.to = text.length();
    }
  }

  /** Sets the {@link JsonValue#printedFrom} of the value that was written last. */
  public void printedFrom(String type) {
    if (open[depth].indexed) {
      requireNonNull(open[depth].last).printedFrom = type;
    }
  }

  /** Takes the place of a value that cannot be written. The problem completes "field … ". */
  public void badValue(String problem) throws BadRecordException {
    note(problem);
    nullValue();
  }

  private void note(String problem) {
    if (flaw == null) {
      flaw = (name.isEmpty() ? "the value" : "field " + Rejects.quoted(name)) + " " + problem;
    }
  }

  private void appendString(byte[] bytes, int from, int to) {
    int plain = from;
    while (plain < to && bytes[plain] >= ' ' && bytes[plain] != '"' && bytes[plain] != '\\') {
      plain++;
    }
    if (plain == to) {
      text.append('"').append(bytes, from, to).append('"');
    } else {
      requireUtf8(bytes, plain, to);
      Ascii.appendJsonString(bytes, from, to, text);
    }
  }

  private void requireUtf8(byte[] bytes, int from, int to) {
    if (!isUtf8(bytes, from, to)) {
      note("has a string that is not valid UTF-8");
    }
  }

  public boolean isUtf8(byte[] bytes, int from, int to) {
    int ascii = from;
    while (ascii < to && bytes[ascii] >= 0) {
      ascii++;
    }
    return ascii == to || utf8.valid(bytes, ascii, to);
  }

  private void literal(@Nullable JsonKind kind, byte[] json) throws BadRecordException {
    JsonValue node = start(kind);
    text.append(json);
    end(node);
  }

  private void open(boolean object) throws BadRecordException {
    if (depth == JsonDocument.MAX_DEPTH) {
      throw JsonDocument.tooDeep();
    }
    JsonValue node = start(object ? JsonKind.OBJECT : JsonKind.ARRAY);
    text.append(object ? '{' : '[');
    Level level = open[++depth];
    level.node = node;
    level.last = null;
    level.object = object;
    level.empty = true;
    level.indexed = node != null && object && depth <= levels;
    if (node != null) {
      node.indexed = level.indexed;
    }
  }

  /** Begins a value, and gives it a node if its parent is indexed. */
  private @Nullable JsonValue start(@Nullable JsonKind kind) throws BadRecordException {
    if (text.length() > MAX_BYTES) {
      throw new BadRecordException("the record takes more than 64 MiB when written out");
    }
    Level parent = open[depth];
    if (!parent.object) {
      separate(parent);
    }
    if (!parent.indexed) {
      return null;
    }
    JsonValue node = document.node(name);
    JsonDocument.setKind(node, kind);
    node.from = text.length();
    parent.last = parent.node == null ? node : JsonDocument.link(parent.node, parent.last, node);
    return node;
  }

  private void end(@Nullable JsonValue node) {
    if (node != null) {
      node.to = text.length();
    }
  }

  private void separate(Level level) {
    if (!level.empty) {
      text.append(',');
    }
    level.empty = false;
  }
}
