package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.base.ParserBase;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import dev.plumline.value.Converter.JsonKind;
import dev.plumline.value.nested.JsonSyntax;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An index of one record at a time. Jackson checks the whole text, but only the upper levels get
 * {@link JsonValue}s; deeper ones get theirs when they are asked for. Nodes are reused, so a field
 * costs no allocation unless it has escapes.
 */
public final class JsonDocument {
  public static final int MAX_DEPTH = JsonSyntax.MAX_DEPTH;

  private static final int MAX_NODES = 1_000_000;
  private static final int KEPT_NODES = 4096;
  private static final byte[] NONE = {};
  private static final byte[] BOM = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

  /** The parts of Jackson's messages that speak of Jackson. */
  private static final Pattern JACKSON_ADVICE =
      Pattern.compile("(: enable `| \\(start marker| \\(for \\w+ starting| \\(not recognized).*");

  private final Utf8Check utf8 = new Utf8Check();
  private final int maxDepth;
  private JsonFactory factory;
  private long parsedBytes;
  private byte[] bytes = NONE;
  private JsonValue[] nodes = new JsonValue[0];
  private int used;

  public JsonDocument() {
    this(MAX_DEPTH);
  }

  public JsonDocument(int maxDepth) {
    this.maxDepth = maxDepth;
    factory = JsonSyntax.factory(maxDepth);
  }

  public byte[] bytes() {
    return bytes;
  }

  /** Where the text begins, after any byte order mark. */
  public static int start(byte[] text) {
    return Arrays.equals(text, 0, Math.min(text.length, 3), BOM, 0, 3) ? 3 : 0;
  }

  /** Reads one JSON value, and indexes objects to so many levels. */
  public JsonValue read(byte[] text, int levels) throws BadRecordException {
    return read(text, start(text), text.length, levels);
  }

  public JsonValue read(byte[] text, int from, int to, int levels) throws BadRecordException {
    turnTo(text, from, to);
    JsonValue root = node("");
    parse(root, from, to, levels);
    return root;
  }

  /** Reads a CDC message, which must be an object. Null for a tombstone or a JSON null. */
  public @Nullable JsonValue readMessage(byte @Nullable [] text) throws BadRecordException {
    JsonValue root = text == null ? null : read(text, 2);
    return root == null || root.isNull() ? null : root.asObject("the record");
  }

  /** Reads bytes as the content of one string. */
  public JsonValue readText(byte[] text) throws BadRecordException {
    turnTo(text, 0, text.length);
    JsonValue root = node("");
    root.kind = JsonKind.STRING;
    root.from = start(text);
    root.to = text.length;
    return root;
  }

  /** Reads a flat row as an object of strings and nulls. */
  public JsonValue readRow(List<String> names, @Nullable String[] values)
      throws BadRecordException {
    clear();
    JsonValue root = node("");
    root.kind = JsonKind.OBJECT;
    JsonValue last = null;
    for (int i = 0; i < names.size(); i++) {
      last = link(root, last, node(names.get(i)));
      String value = values[i];
      if (value == null) {
        setNull(last);
      } else {
        setKind(last, JsonKind.STRING);
        setContent(last, value);
      }
    }
    return root;
  }

  /** The same for a row that names its fields. */
  public JsonValue readRow(Message.Fields row) throws BadRecordException {
    int[] bounds = row.bounds();
    if (bounds == null) {
      return readRow(row.names(), row.texts());
    }
    clear();
    bytes = row.text();
    JsonValue root = node("");
    root.kind = JsonKind.OBJECT;
    JsonValue last = null;
    for (int i = 0; i < row.names().size(); i++) {
      last = link(root, last, node(row.names().get(i)));
      if (bounds[2 * i] < 0) {
        setNull(last);
      } else {
        last.from = bounds[2 * i];
        last.to = bounds[2 * i + 1];
        setKind(last, JsonKind.STRING);
      }
    }
    return root;
  }

  /** A node is used again, so its content would be an earlier value's. */
  private static void setNull(JsonValue field) {
    field.kind = null;
    field.from = 0;
    field.to = 0;
  }

  /** Gives nodes to the children of an object or array that was passed over. */
  void index(JsonValue container) throws BadRecordException {
    parse(container, container.from, container.to, 2);
  }

  private void turnTo(byte[] text, int from, int to) throws BadRecordException {
    clear();
    if (!utf8.valid(text, from, to)) {
      throw new BadRecordException(
          "the record is not valid UTF-8; for a file in another encoding, set source.encoding");
    }
    bytes = text;
  }

  /** Takes the text that a {@link JsonBuilder} has made nodes for. */
  void over(byte[] text) {
    bytes = text;
  }

  static BadRecordException tooDeep() {
    return new BadRecordException("the record is nested more than " + MAX_DEPTH + " deep");
  }

  void clear() {
    if (nodes.length > KEPT_NODES) {
      nodes = new JsonValue[0];
    } else {
      for (int i = 0; i < used; i++) {
        nodes[i].content = null;
        nodes[i].printedFrom = null;
      }
    }
    used = 0;
    if (parsedBytes > Message.MAX_BYTES) {
      // A factory remembers field names, and bounds their number but not their size.
      factory = JsonSyntax.factory(maxDepth);
      parsedBytes = 0;
    }
  }

  void parse(JsonValue root, int from, int to, int levels) throws BadRecordException {
    parsedBytes += to - from;
    try (ParserBase parser = (ParserBase) factory.createParser(bytes, from, to - from)) {
      JsonToken token = parser.nextToken();
      if (token == null) {
        throw new BadRecordException("the record is empty");
      }
      if (token == JsonToken.START_ARRAY && root.is(JsonKind.ARRAY) && !root.indexed) {
        members(parser, root, from, levels);
      } else {
        value(parser, token, root, from, levels);
      }
      if (parser.nextToken() != null) {
        throw new BadRecordException(
            "more text follows the record's JSON; put each record on a line of its own");
      }
    } catch (StreamConstraintsException e) {
      throw tooDeep();
    } catch (JsonEOFException e) {
      throw new BadRecordException("the record is not valid JSON: it ends too early");
    } catch (JsonProcessingException e) {
      throw new BadRecordException(
          "the record is not valid JSON: "
              + JACKSON_ADVICE.matcher(e.getOriginalMessage()).replaceFirst(""));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Fills a node from the current token. The parser counts its offsets from {@code base}. */
  private void value(ParserBase parser, JsonToken token, JsonValue node, int base, int levels)
      throws IOException, BadRecordException {
    node.from = afterFirstByte(parser, base) - 1;
    switch (token) {
      case VALUE_STRING -> string(parser, node);
      case START_OBJECT, START_ARRAY -> {
        boolean object = token == JsonToken.START_OBJECT;
        setKind(node, object ? JsonKind.OBJECT : JsonKind.ARRAY);
        node.indexed = object && levels > 0;
        if (node.indexed) {
          members(parser, node, base, levels);
        } else {
          parser.skipChildren();
        }
        node.to = afterFirstByte(parser, base);
      }
      case VALUE_NULL -> {
        node.kind = null;
        node.to = node.from + 4;
      }
      default -> {
        setKind(node, token.isBoolean() ? JsonKind.BOOLEAN : JsonKind.NUMBER);
        node.to = node.from + parser.getTextLength();
      }
    }
  }

  private static int afterFirstByte(ParserBase parser, int base) {
    return base + (int) parser.getTokenCharacterOffset();
  }

  /** Gives nodes to the members of the object or array that the parser has just opened. */
  private void members(ParserBase parser, JsonValue parent, int base, int levels)
      throws IOException, BadRecordException {
    JsonValue last = null;
    if (parent.is(JsonKind.OBJECT)) {
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        last = link(parent, last, node(name));
        value(parser, parser.nextToken(), last, base, levels - 1);
      }
    } else {
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        last = link(parent, last, node(""));
        value(parser, parser.currentToken(), last, base, levels - 1);
      }
      parent.indexed = true;
    }
  }

  /** An unclosed string is left for the parser to find, at its next token. */
  private void string(ParserBase parser, JsonValue node) throws IOException {
    setKind(node, JsonKind.STRING);
    byte[] text = bytes;
    int end = ++node.from;
    while (end < text.length && text[end] != '"' && text[end] != '\\') {
      end++;
    }
    node.to = end;
    if (end < text.length && text[end] == '\\') {
      setContent(node, parser.getText());
    }
  }

  private static void setContent(JsonValue node, String text) {
    byte[] content = text.getBytes(UTF_8);
    node.content = content;
    node.from = 0;
    node.to = content.length;
    // getBytes writes a question mark for half of a pair.
    for (int at = 0; at < text.length(); at++) {
      if (Character.isSurrogate(text.charAt(at))) {
        node.broken |= !Character.isSupplementaryCodePoint(text.codePointAt(at));
        at++;
      }
    }
  }

  /** Records are mostly alike, and a reference is cheaper to compare than to store. */
  static void setKind(JsonValue node, @Nullable JsonKind kind) {
    if (node.kind != kind) {
      node.kind = kind;
    }
  }

  static JsonValue link(JsonValue parent, @Nullable JsonValue last, JsonValue child) {
    if (last == null) {
      parent.first = child;
    } else {
      last.next = child;
    }
    return child;
  }

  @SuppressWarnings("ReferenceEquality") // Jackson gives one instance for each name that it knows.
  JsonValue node(String name) throws BadRecordException {
    if (used == nodes.length) {
      grow();
    }
    JsonValue node = nodes[used++];
    if (node.name != name) {
      node.rename(name);
    }
    node.first = null;
    node.next = null;
    node.indexed = true;
    node.broken = false;
    return node;
  }

  private void grow() throws BadRecordException {
    if (used == MAX_NODES) {
      throw new BadRecordException("the record has more than a million fields");
    }
    nodes = Arrays.copyOf(nodes, Math.min(MAX_NODES, Math.max(64, 2 * used)));
    for (int i = used; i < nodes.length; i++) {
      nodes[i] = new JsonValue(this);
    }
  }
}
