package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import dev.plumline.value.nested.JsonSyntax;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads what Kafka Connect's JSON converter writes: {@code {schema, payload}}, or the bare payload.
 */
final class ConnectJson {
  private static final byte[] OPEN = {'{'};
  private static final byte[] COLON = {':'};
  private static final byte[] COMMA = {','};
  private static final byte[] SCHEMA = "\"schema\"".getBytes(UTF_8);
  private static final byte[] PAYLOAD = "\"payload\"".getBytes(UTF_8);

  /** Learning a tail costs more than a message, and tables may take turns. */
  private static final int LEARN_EVERY = 32;

  private final JsonDocument whole = new JsonDocument();
  private final JsonDocument payloadAlone = new JsonDocument(JsonDocument.MAX_DEPTH - 1);
  private final DebeziumSchemas schemas;
  private final boolean flat;
  private @Nullable DebeziumTail bareTail;
  private long misses;

  // Of the message that was read last.
  @Nullable RowSchema rows;
  @Nullable DebeziumTail tail;

  /** A {@code flat} payload is a row, and any other a change event. */
  ConnectJson(boolean flat) {
    this.flat = flat;
    schemas = new DebeziumSchemas(flat);
  }

  JsonValue payload(byte[] text) throws BadRecordException {
    JsonValue known = payloadAfterKnownSchema(text);
    if (known != null) {
      return known;
    }
    JsonValue root = readBare(text);
    JsonValue payload = flat && !isWrapper(root) ? null : root.field("payload");
    JsonValue schema = payload == null ? null : root.object("schema");
    rows = schema == null ? null : schemas.of(text, schema.from, schema.to).rows;
    return payload == null ? root : payload;
  }

  /** Reads a whole message, but not its tail if an earlier one without a schema had the same. */
  private JsonValue readBare(byte[] text) throws BadRecordException {
    tail = bareTail;
    JsonValue root =
        tail == null ? null : tail.read(whole, text, JsonDocument.start(text), text.length);
    if (root == null || root.field("payload") != null) {
      root = whole.read(text, 2);
      if (!flat && misses++ % LEARN_EVERY == 0 && root.field("payload") == null) {
        bareTail = DebeziumTail.of(whole, root, text.length);
      }
    }
    return root;
  }

  /** A bare row may have columns of the same two names. */
  private static boolean isWrapper(JsonValue root) throws BadRecordException {
    JsonValue schema = root.field("schema");
    return schema != null
        && root.element(2) == null
        && (schema.isNull() || (schema.is(JsonKind.OBJECT) && schema.field("type") != null));
  }

  /**
   * Reads the usual message without parsing its schema, or its tail, again. Null for any other, and
   * for one with a fault, which is then told by reading all of it.
   */
  private @Nullable JsonValue payloadAfterKnownSchema(byte[] text) {
    int at = after(text, after(text, after(text, JsonDocument.start(text), OPEN), SCHEMA), COLON);
    DebeziumSchemas.Schema schema = at < 0 ? null : schemas.startingAt(text, at);
    if (schema == null) {
      return null;
    }
    at = after(text, after(text, after(text, at + schema.text.length, COMMA), PAYLOAD), COLON);
    int end = text.length - 1;
    while (JsonSyntax.isSpace(text[end])) {
      end--;
    }
    if (at < 0 || end < at || text[end] != '}') {
      return null;
    }
    rows = schema.rows;
    tail = schema.tail;
    JsonValue payload = tail == null ? null : tail.read(payloadAlone, text, at, end);
    try {
      if (payload == null) {
        payload = payloadAlone.read(text, at, end, 2);
        schema.tail = flat ? null : DebeziumTail.of(payloadAlone, payload, end);
      }
      return payload;
    } catch (BadRecordException e) {
      return null;
    }
  }

  /**
   * The place after a token and the spaces round it; -1 if it is not there, or {@code from} is -1.
   */
  private static int after(byte[] text, int from, byte[] token) {
    if (from < 0) {
      return -1;
    }
    int start = afterSpaces(text, from);
    int end = Math.min(start + token.length, text.length);
    return Arrays.equals(text, start, end, token, 0, token.length) ? afterSpaces(text, end) : -1;
  }

  private static int afterSpaces(byte[] text, int from) {
    int at = from;
    while (at < text.length && JsonSyntax.isSpace(text[at])) {
      at++;
    }
    return at;
  }
}
