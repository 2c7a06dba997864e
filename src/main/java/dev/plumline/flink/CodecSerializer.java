package dev.plumline.flink;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** A {@link StreamType.Codec} as Flink's serializer. */
final class CodecSerializer<T> extends ImmutableSerializer<T> {
  private static final long serialVersionUID = 1L;

  private final StreamType.Codecs<T> codecs;
  private transient StreamType.@Nullable Codec<T> codec;

  CodecSerializer(StreamType.Codecs<T> codecs) {
    this.codecs = codecs;
  }

  private StreamType.Codec<T> codec() {
    if (codec == null) {
      codec = codecs.get();
    }
    return codec;
  }

  @Override
  public void serialize(T element, DataOutputView out) throws IOException {
    codec().write(element, out);
  }

  @Override
  public T deserialize(DataInputView in) throws IOException {
    return codec().read(in);
  }

  @Override
  public TypeSerializer<T> duplicate() {
    return new CodecSerializer<>(codecs);
  }

  @Override
  public TypeSerializerSnapshot<T> snapshotConfiguration() {
    throw new UnsupportedOperationException("Elements in flight are never stored");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CodecSerializer<?> serializer
        && codecs.getClass().equals(serializer.codecs.getClass());
  }

  @Override
  public int hashCode() {
    return codecs.getClass().hashCode();
  }
}
