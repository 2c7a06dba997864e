package dev.plumline.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.function.Supplier;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Tells Flink how the elements of a stream cross the network. Elements are never changed, so they
 * are never copied; and checkpoints are aligned, so they are never stored. Of the generic type it
 * keeps only the description, not Kryo.
 */
public final class StreamType<T> extends GenericTypeInfo<T> {
  private static final long serialVersionUID = 1L;

  /** Writes and reads elements. Each task gets its own. */
  public interface Codec<T> {
    void write(T element, DataOutputView out) throws IOException;

    T read(DataInputView in) throws IOException;
  }

  /** Makes codecs. */
  public interface Codecs<T> extends Supplier<Codec<T>>, Serializable {}

  private final TypeSerializer<T> serializer;

  /** A type with a serializer of its own, as one that is stored needs. */
  public StreamType(Class<T> type, TypeSerializer<T> serializer) {
    super(type);
    this.serializer = serializer;
  }

  public static <T> StreamType<T> of(Class<T> type, Codecs<T> codecs) {
    return new StreamType<>(type, new CodecSerializer<>(codecs));
  }

  /** For elements that only pass between chained operators. The job keeps chaining on. */
  public static <T> StreamType<T> chainedOnly(Class<T> type) {
    return of(
        type,
        () -> {
          throw new IllegalStateException(type.getSimpleName() + " cannot cross the network");
        });
  }

  @Override
  public TypeSerializer<T> createSerializer(SerializerConfig config) {
    return serializer.duplicate();
  }

  @Override
  public boolean isKeyType() {
    return true;
  }
}
