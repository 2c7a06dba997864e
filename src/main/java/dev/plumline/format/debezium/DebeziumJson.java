package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.config.SourceSpec;
import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.nested.JsonSyntax;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Debezium's change events, as {@code {schema, payload}} or as the bare payload. */
public final class DebeziumJson implements Dialect {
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

  /** Fields that mark DDL and notifications, and a heartbeat's only fields. */
  private static final Set<String> NO_ROW = Set.of("ddl", "tableChanges", "aggregate_type");

  private static final Set<String> HEARTBEAT = Set.of("ts_ms", "ts_us", "ts_ns");

  private final JsonDocument whole = new JsonDocument();
  private final JsonDocument payloadAlone = new JsonDocument(JsonDocument.MAX_DEPTH - 1);
  private final JsonDocument keys = new JsonDocument();
  private final DebeziumSchemas schemas = new DebeziumSchemas();
  private final DebeziumValues values;
  private Map<String, DebeziumField> fields = Map.of();
  private DebeziumSchemas.@Nullable Schema described;
  private byte @Nullable [] key;
  private @Nullable DebeziumTail tail;
  private @Nullable DebeziumSource source;
  private @Nullable String op;

  private DebeziumJson(SourceSpec spec) {
    values = new DebeziumValues(spec.debezium());
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    if (value == null) {
      return null;
    }
    this.key = key;
    JsonValue payload = payloadAfterKnownSchema(value);
    if (payload == null) {
      payload = payload(value);
    }
    if (payload.isNull()) {
      return null;
    }
    Edit edit = edit(payload.asObject("the record"), key);
    if (edit == null) {
      return null;
    }
    JsonValue origin = payload.object("source");
    if (origin == null) {
      source = null;
      return new Envelope(null, null, null, 0, List.of(edit));
    }
    source =
        tail != null && tail.source.fields() == origin ? tail.source : DebeziumSource.of(origin);
    return source.envelope(edit);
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
    described = schema;
    fields = schema.fields;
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
    described = schema == null ? null : schemas.of(text, schema.from, schema.to);
    fields = described == null ? Map.of() : described.fields;
    return payload == null ? root : payload;
  }

  private @Nullable Edit edit(JsonValue payload, byte @Nullable [] key) throws BadRecordException {
    op = payload.textOf("op");
    if (op == null) {
      if (isNoRowChange(payload)) {
        return null;
      }
      throw Rejects.notInFormat("a Debezium change event", "op");
    }
    return switch (op) {
      case "c", "r" -> new Edit(Op.INSERT, payload.object("after"), null);
      case "u" -> new Edit(Op.UPDATE, payload.object("after"), payload.object("before"));
      case "d" -> {
        JsonValue before = payload.object("before");
        boolean named = before != null && before.children() != null;
        yield new Edit(Op.DELETE, named ? before : KafkaKey.read(keys, key), null);
      }
      case "t" -> Edit.TRUNCATE;
      // PostgreSQL's logical decoding messages.
      case "m" -> null;
      default ->
          throw new BadRecordException(
              "op " + Rejects.quoted(op) + " is not one of c, u, d, r and t; check source.format");
    };
  }

  private static boolean isNoRowChange(JsonValue payload) throws BadRecordException {
    boolean heartbeat = true;
    for (JsonValue field = payload.children(); field != null; field = field.next) {
      if (NO_ROW.contains(field.name)) {
        return true;
      }
      heartbeat &= HEARTBEAT.contains(field.name);
    }
    String transaction = payload.textOf("status");
    return heartbeat || "BEGIN".equals(transaction) || "END".equals(transaction);
  }

  @Override
  public @Nullable SourceShape shape() {
    return described == null ? null : described.shape(source == null ? "" : source.connector());
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.fields(key);
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out) throws BadValueException {
    return values.convert(
        fields.get(value.name),
        source == null ? "" : source.connector(),
        column,
        new DebeziumValue(requireNonNull(value.kind), value.bytes(), value.from, value.to),
        out);
  }

  @Override
  public void position(Bytes out) throws BadRecordException {
    // Early releases, and a transform of later ones, give a snapshot's rows as creates.
    if ("r".equals(op) || ("c".equals(op) && source != null && source.inSnapshot())) {
      out.append(Event.Change.SNAPSHOT);
      if (source == null || !source.hasPosition()) {
        return;
      }
    }
    if (source == null) {
      throw Rejects.noPosition("source");
    }
    source.position(out);
  }
}
