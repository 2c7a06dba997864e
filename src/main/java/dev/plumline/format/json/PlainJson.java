package dev.plumline.format.json;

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

  private final JsonDocument document = new JsonDocument();
  private byte @Nullable [] key;

  @Override
  public Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException {
    this.key = key;
    return value == null
        ? Envelope.plain(Op.TOMBSTONE, KafkaKey.read(document, key))
        : Envelope.plain(Op.INSERT, document.read(value, 1).asObject("the record"));
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.fields(key);
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    return JSON.store(value, column, out);
  }
}
