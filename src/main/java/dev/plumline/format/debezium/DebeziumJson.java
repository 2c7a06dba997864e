package dev.plumline.format.debezium;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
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

  private final ConnectJson json = new ConnectJson(false);
  private final JsonDocument keys = new JsonDocument();

  private DebeziumJson(SourceSpec spec) {
    super(spec);
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    if (value == null) {
      return null;
    }

    JsonValue payload = json.payload(value);
    return envelope(key, payload, json.rows);
  }

  @Override
  @Nullable JsonValue readKey(byte @Nullable [] key) throws BadRecordException {
    return KafkaKey.read(keys, key);
  }

  @Override
  DebeziumSource readSource(JsonValue origin) throws BadRecordException {
    DebeziumTail tail = json.tail;
    return tail != null && tail.source.fields() == origin ? tail.source : super.readSource(origin);
  }
}
