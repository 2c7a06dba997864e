package dev.plumline.export;

import dev.plumline.flink.StreamType;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Lines on their way to one writer.
 *
 * @param lane the writer's number
 * @param entries for each line its table's number, its prefix and its text, the last two each after
 *     its length
 */
record Lines(int lane, byte[] entries) {
  static final StreamType<Lines> TYPE = StreamType.of(Lines.class, LinesCodec::new);

  private static final class LinesCodec implements StreamType.Codec<Lines> {
    @Override
    public void write(Lines lines, DataOutputView out) throws IOException {
      out.writeInt(lines.lane());
      BytePrimitiveArraySerializer.INSTANCE.serialize(lines.entries(), out);
    }

    @Override
    public Lines read(DataInputView in) throws IOException {
      return new Lines(in.readInt(), BytePrimitiveArraySerializer.INSTANCE.deserialize(in));
    }
  }
}
