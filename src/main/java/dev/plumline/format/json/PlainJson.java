package dev.plumline.format.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.TargetColumn;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object that is the row itself. On Kafka, a tombstone deletes the row that its key names.
 */
public final class PlainJson implements Dialect {
  public static final SourceFormat FORMAT =
      new SourceFormat("json", Set.of(), JsonDocuments::open, source -> new PlainJson());

  private static final byte[] PLACEHOLDER = "__debezium_unavailable_value".getBytes(UTF_8);
  private static final Set<String> FLATTENED = Set.of("__deleted", "__op", "__table");

  /** The first records are looked at, and then one in so many. */
  private static final int SAMPLED = 256;

  private final JsonDocument document = new JsonDocument();
  private long records;
  private boolean flattened;
  private byte @Nullable [] key;

  @Override
  public Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException {
    this.key = key;
    flattened = false;
    if (value == null) {
      return Envelope.plain(Op.TOMBSTONE, KafkaKey.read(document, key));
    }
    JsonValue row = document.read(value, 1).asObject("the record");
    if (++records < SAMPLED || records % SAMPLED == 0) {
      for (JsonValue field = row.children(); field != null; field = field.next) {
        flattened |= FLATTENED.contains(field.name) || isConnectSchema(field);
      }
    }
    return Envelope.plain(Op.INSERT, row);
  }

  private static boolean isConnectSchema(JsonValue field) {
    return field.name.equals("schema") && field.text().startsWith("{\"type\":\"struct\"");
  }

  @Override
  public @Nullable String doubt() {
    return flattened
        ? "the records look like Debezium's, whose dates, decimals, deletes and TOAST placeholder plain JSON does not know; set source.format: debezium-flat-json, or debezium-json if they are not flattened"
        : null;
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.fields(key);
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    flattened |= value.to - value.from == PLACEHOLDER.length && value.hasText(PLACEHOLDER);
    return JSON.store(value, column, out);
  }
}
