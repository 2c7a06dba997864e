package dev.plumline.format.debezium;

import dev.plumline.schema.SourceShape;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a message's schema says of its rows. */
final class RowSchema {
  /** By name, in the source's order. */
  final Map<String, DebeziumField> fields;

  private @Nullable SourceShape shape;

  RowSchema(Map<String, DebeziumField> fields) {
    this.fields = fields;
  }

  @Nullable SourceShape shape(String connector) {
    if (shape == null) {
      shape = DebeziumTypes.shape(fields, connector);
    }
    return shape;
  }
}
