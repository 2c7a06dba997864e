package dev.plumline.change;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.config.SetupException;
import dev.plumline.flink.StreamType;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Small records as JSON under a format number: {@code {"format": 1, "content": …}}. The names of a
 * stored record's components are part of its format.
 *
 * @param title what is stored, for messages
 * @param upgrades the steps from format 1 to 2, from 2 to 3, and so on. Each rewrites the content
 */
public record StoredJson<T>(String title, Class<T> type, List<Consumer<ObjectNode>> upgrades)
    implements StreamType.Codec<T> {
  private static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .addMixIn(Receipt.class, ReceiptKinds.class)
          .build();

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Receipt.Staged.class, name = "staged"),
    @JsonSubTypes.Type(value = Receipt.Exported.class, name = "exported"),
    @JsonSubTypes.Type(value = Receipt.Truncated.class, name = "truncated"),
    @JsonSubTypes.Type(value = Receipt.Counted.class, name = "counted"),
    @JsonSubTypes.Type(value = Receipt.Positioned.class, name = "reached"),
    @JsonSubTypes.Type(value = Receipt.Unfinished.class, name = "unfinished")
  })
  private interface ReceiptKinds {}

  /** A record that is still in its first format. */
  public StoredJson(String title, Class<T> type) {
    this(title, type, List.of());
  }

  private int format() {
    return upgrades.size() + 1;
  }

  public byte[] toBytes(T content) throws IOException {
    return JSON.writeValueAsBytes(
        JSON.createObjectNode().put("format", format()).putPOJO("content", content));
  }

  public T fromBytes(byte[] bytes) throws IOException {
    JsonNode stored = JSON.readTree(bytes);
    int found = stored.path("format").asInt();
    if (found < 1 || found > format()) {
      throw new SetupException(
          "%s has format %s, and this Plumline reads formats up to %s; use the release that wrote it, or a later one"
              .formatted(title, stored.path("format"), format()));
    }
    ObjectNode content = stored.withObjectProperty("content");
    upgrades.subList(found - 1, upgrades.size()).forEach(step -> step.accept(content));
    return JSON.treeToValue(content, type);
  }

  @Override
  public void write(T element, DataOutputView out) throws IOException {
    BytePrimitiveArraySerializer.INSTANCE.serialize(toBytes(element), out);
  }

  @Override
  public T read(DataInputView in) throws IOException {
    return fromBytes(BytePrimitiveArraySerializer.INSTANCE.deserialize(in));
  }
}
