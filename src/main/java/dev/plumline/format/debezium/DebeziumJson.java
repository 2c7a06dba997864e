package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.nested.JsonSyntax;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Debezium's change events, as {@code {schema, payload}} or as the bare payload. */
public final class DebeziumJson extends ChangeEvents {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "debezium-json",
          Set.of(Trait.CDC, Trait.LOG_POSITION, Trait.DEBEZIUM),
          JsonDocuments::open,
          DebeziumJson::new);

  private static final byte[] OPEN = {'{'};
  private static final byte[] COLON = {':'};
  private static final byte[] COMMA = {','};
  private static final byte[] SCHEMA = "\"schema\"".getBytes(UTF_8);
  private static final byte[] PAYLOAD = "\"payload\"".getBytes(UTF_8);

  private final JsonDocument whole = new JsonDocument();
  private final JsonDocument payloadAlone = new JsonDocument(JsonDocument.MAX_DEPTH - 1);
  private final JsonDocument keys = new JsonDocument();
  private final DebeziumSchemas schemas = new DebeziumSchemas();
  private @Nullable RowSchema rows;
  private @Nullable DebeziumTail tail;

  private DebeziumJson(SourceSpec spec) {
    super(spec);
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    if (value == null) {
      return null;
    }

    JsonValue payload = payloadAfterKnownSchema(value);
    if (payload == null) {
      payload = payload(value);
    }
    return envelope(key, payload, rows);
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
        schema.tail = DebeziumTail.of(payloadAlone, payload, end);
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

  private JsonValue payload(byte[] text) throws BadRecordException {
    JsonValue root = whole.read(text, 2);
    JsonValue payload = root.field("payload");
    JsonValue schema = payload == null ? null : root.object("schema");
    rows = schema == null ? null : schemas.of(text, schema.from, schema.to).rows;
    return payload == null ? root : payload;
  }

  @Override
  @Nullable JsonValue readKey(byte @Nullable [] key) throws BadRecordException {
    return KafkaKey.read(keys, key);
  }

  @Override
  DebeziumSource readSource(JsonValue origin) throws BadRecordException {
    return tail != null && tail.source.fields() == origin ? tail.source : super.readSource(origin);
  }
}
