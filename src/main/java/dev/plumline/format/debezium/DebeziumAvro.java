package dev.plumline.format.debezium;

import dev.plumline.config.SourceSpec;
import dev.plumline.db.Waits;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.avro.WireFormat;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.JsonValue;
import java.util.IdentityHashMap;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Debezium's change events, as an Avro converter of Kafka Connect writes them. */
public final class DebeziumAvro extends ChangeEvents {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "debezium-avro",
          Set.of(Trait.CDC, Trait.LOG_POSITION, Trait.DEBEZIUM, Trait.REGISTRY),
          (content, file) -> {
            throw new IllegalStateException("A job file cannot give files this format");
          },
          DebeziumAvro::new);

  /** A third of a small event's fields. Nothing reads them, so they are not written. */
  private static final Set<String> UNUSED =
      Set.of(
          "ts_ms",
          "ts_us",
          "ts_ns",
          "source.version",
          "source.name",
          "source.sequence",
          "source.ts_us",
          "source.ts_ns",
          "source.txId",
          "source.xmin",
          "source.server_id",
          "source.thread",
          "source.query");

  private final WireFormat wire;
  private final IdentityHashMap<Schema, RowSchema> rows = new IdentityHashMap<>();

  private DebeziumAvro(SourceSpec source) {
    super(source);
    wire = WireFormat.ofEvents(source, UNUSED);
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    return value == null ? null : envelope(key, wire.value(value), rows());
  }

  @Override
  public @Nullable Envelope reread(byte @Nullable [] key, byte[] record, byte @Nullable [] raw)
      throws BadRecordException {
    return envelope(key, wire.rejected(record, raw), rows());
  }

  private @Nullable RowSchema rows() {
    Schema schema = wire.schema();
    return schema == null
        ? null
        : rows.computeIfAbsent(schema, event -> new RowSchema(AvroFields.ofRows(event)));
  }

  @Override
  @Nullable JsonValue readKey(byte @Nullable [] key) throws BadRecordException {
    return wire.key(key);
  }

  @Override
  public void tellWaitsTo(Waits waits) {
    wire.tellWaitsTo(waits);
  }

  @Override
  public byte[] shown(byte[] message) {
    return wire.shown(message);
  }
}
