package dev.plumline.format.canal;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TypeTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The shapes that {@code mysqlType} has given so far, recognised by its bytes. */
final class CanalShapes {
  private static final int MOST_BYTES = 8 << 20;

  /** What a shape takes beyond its text, so that many small ones are bounded too. */
  private static final int OVERHEAD = 256;

  private final Map<ByteBuffer, SourceShape> known = new HashMap<>();
  private long bytes;
  private byte[] latestText = {};
  private SourceShape latest = SourceShape.ofMessage(List.of());

  SourceShape of(JsonValue types) throws BadRecordException {
    if (!types.hasText(latestText)) {
      byte[] text = Arrays.copyOfRange(types.bytes(), types.from, types.to);
      SourceShape shape = known.get(ByteBuffer.wrap(text));
      latest = shape != null ? shape : remember(text, parse(types));
      latestText = text;
    }
    return latest;
  }

  private SourceShape remember(byte[] text, SourceShape shape) {
    if (bytes > MOST_BYTES) {
      known.clear();
      bytes = 0;
    }
    bytes += text.length + OVERHEAD;
    known.put(ByteBuffer.wrap(text), shape);
    return shape;
  }

  private static SourceShape parse(JsonValue types) throws BadRecordException {
    List<SourceShape.Field> fields = new ArrayList<>();
    for (JsonValue field = types.children(); field != null; field = field.next) {
      String type = TypeTable.MYSQL.typeOf(DeclaredType.parse(field.text()));
      fields.add(new SourceShape.Field(field.name, type, false));
    }
    return SourceShape.ofMessage(fields);
  }
}
