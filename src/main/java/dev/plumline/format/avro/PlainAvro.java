package dev.plumline.format.avro;

import dev.plumline.config.SourceSpec;
import dev.plumline.db.Waits;
import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An Avro record that is the row itself. On Kafka, a tombstone deletes the row that its key names.
 */
public final class PlainAvro implements Dialect {
  public static final SourceFormat FORMAT =
      new SourceFormat("avro", Set.of(Trait.REGISTRY), AvroContainer::new, PlainAvro::new);

  private final WireFormat wire;
  private byte @Nullable [] key;
  private @Nullable SourceShape shape;

  private PlainAvro(SourceSpec source) {
    wire = new WireFormat(source);
  }

  @Override
  public Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException {
    this.key = key;
    shape = null;
    return value == null ? Envelope.plain(Op.TOMBSTONE, wire.key(key)) : insert(wire.value(value));
  }

  @Override
  public Envelope readTyped(Message.Typed row) {
    key = null;
    shape = row.shape();
    return Envelope.plain(Op.INSERT, row.row());
  }

  @Override
  public Envelope reread(byte @Nullable [] key, byte[] record, byte @Nullable [] raw)
      throws BadRecordException {
    this.key = key;
    return insert(wire.rejected(record, raw));
  }

  private Envelope insert(JsonValue row) throws BadRecordException {
    shape = wire.shape();
    return Envelope.plain(Op.INSERT, row.asObject("the record"));
  }

  @Override
  public void tellWaitsTo(Waits waits) {
    wire.tellWaitsTo(waits);
  }

  @Override
  public byte[] shown(byte[] message) {
    return wire.shown(message);
  }

  @Override
  public @Nullable SourceShape shape() {
    return shape;
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.names(wire.key(key));
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    return JSON.store(value, column, out);
  }
}
