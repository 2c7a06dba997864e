package dev.plumline.format.avro;

import dev.plumline.config.Login;
import dev.plumline.config.SourceSpec;
import dev.plumline.db.Waits;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads Kafka keys and values in Confluent's wire format: a zero byte, a schema's id in four bytes,
 * and Avro. One thread uses an instance.
 */
public final class WireFormat {
  private static final int HEADER = 5;

  private final @Nullable Login registry;

  private final boolean connect;
  private final Set<String> unused;
  private final Map<Integer, AvroSchema> schemas = new HashMap<>();

  // A message's value and key are still in use while its reject is written.
  private final AvroInput values;
  private final AvroInput keys = new AvroInput(1);
  private final AvroInput rejects = new AvroInput(0);
  private final JsonDocument text = new JsonDocument();

  private Waits waits = Waits.UNLISTED;
  private @Nullable AvroSchema last;

  /** For messages that are rows. */
  WireFormat(SourceSpec source) {
    this(source, false, Set.of());
  }

  /**
   * For change events of Kafka Connect, which are written as its JSON is.
   *
   * @param unused the fields that only a reject needs, as {@code a} or {@code a.b}
   */
  public static WireFormat ofEvents(SourceSpec source, Set<String> unused) {
    return new WireFormat(source, true, unused);
  }

  private WireFormat(SourceSpec source, boolean connect, Set<String> unused) {
    this.unused = unused;
    registry = source.registry();
    this.connect = connect;
    values = new AvroInput(connect ? 2 : 1);
  }

  public void tellWaitsTo(Waits listed) {
    waits = listed;
  }

  /** A message's value, valid until the next one. */
  public JsonValue value(byte[] message) throws BadRecordException {
    last = schemaOf(message);
    return read(message, last.quickReader, values);
  }

  /**
   * The value of a reject, from its {@code record} if that is JSON or has been edited. Its {@code
   * raw} still tells the schema.
   */
  public JsonValue rejected(byte[] record, byte @Nullable [] raw) throws BadRecordException {
    if (raw != null && registry != null && Rejects.shows(record, raw)) {
      return value(raw);
    }
    last = null;
    try {
      last = raw == null ? null : schemaOf(raw);
    } catch (BadRecordException e) {
      // The record was written by hand for a message that has no schema.
    }
    return text.read(record, 2);
  }

  /** The schema of the last value, if it has one. */
  public @Nullable Schema schema() {
    return last == null ? null : last.parsed;
  }

  @Nullable SourceShape shape() {
    return last == null ? null : last.shape;
  }

  /** As {@link KafkaKey#read}. Many topics of Avro have keys of text or JSON. */
  public @Nullable JsonValue key(byte @Nullable [] key) throws BadRecordException {
    if (key == null || !isFramed(key)) {
      return KafkaKey.read(new JsonDocument(), key);
    }
    try {
      JsonValue value = read(key, schemaOf(key).reader, keys);
      return value.isNull() ? null : value;
    } catch (BadRecordException e) {
      throw new BadRecordException("in the Kafka key, " + e.reason());
    }
  }

  /** A key or value as JSON, or as it is if it cannot be decoded. */
  public byte[] shown(byte[] message) {
    try {
      return read(message, schemaOf(message).reader, rejects).json();
    } catch (BadRecordException e) {
      return message;
    }
  }

  private static boolean isFramed(byte[] message) {
    return message.length >= HEADER && message[0] == 0;
  }

  private AvroSchema schemaOf(byte[] message) throws BadRecordException {
    // Files have no registry, and their records no frame.
    if (registry == null || !isFramed(message)) {
      throw Rejects.notInFormat(
          "Avro in the Confluent wire format",
          message.length > 0 && message[0] == 0 ? "whole schema id" : "magic byte");
    }
    int id = ByteBuffer.wrap(message).getInt(1);
    AvroSchema schema = schemas.get(id);
    if (schema == null) {
      schema = new AvroSchema(SchemaRegistry.at(registry).schema(id, waits), connect, unused);
      schemas.put(id, schema);
    }
    return schema;
  }

  private static JsonValue read(byte[] message, ValueReader reader, AvroInput input)
      throws BadRecordException {
    input.over(message, HEADER);
    input.read(reader);
    if (input.left() > 0) {
      throw AvroInput.invalid(input.left() + " bytes follow its end");
    }
    return input.record();
  }
}
