package dev.plumline.export;

import dev.plumline.change.StoredJson;
import dev.plumline.flink.StreamType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Lines on their way to one writer.
 *
 * @param lane the writer's number
 * @param news the rules that the sender has not told this writer before
 * @param entries for each line the id of its rules, its prefix and its text, the last two each
 *     after its length
 */
record Lines(int lane, List<FileRules> news, byte[] entries) {
  private static final StoredJson<FileRules> RULES =
      new StoredJson<>("The rules of files", FileRules.class);

  static final StreamType<Lines> TYPE = StreamType.of(Lines.class, LinesCodec::new);

  private static final class LinesCodec implements StreamType.Codec<Lines> {
    @Override
    public void write(Lines lines, DataOutputView out) throws IOException {
      out.writeInt(lines.lane());
      out.writeInt(lines.news().size());
      for (FileRules rules : lines.news()) {
        RULES.write(rules, out);
      }
      BytePrimitiveArraySerializer.INSTANCE.serialize(lines.entries(), out);
    }

    @Override
    public Lines read(DataInputView in) throws IOException {
      int lane = in.readInt();
      List<FileRules> news = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        news.add(RULES.read(in));
      }
      return new Lines(lane, news, BytePrimitiveArraySerializer.INSTANCE.deserialize(in));
    }
  }
}
