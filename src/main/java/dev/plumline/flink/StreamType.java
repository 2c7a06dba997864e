package dev.plumline.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.function.Supplier;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * Tells Flink how the elements of a stream cross the network. Elements are never changed, so they
 * are never copied; and checkpoints are aligned, so they are never stored.
 */
public final class StreamType<T> extends TypeInformation<T> {
  private static final long serialVersionUID = 1L;

  /** Writes and reads elements. Each task gets its own. */
  public interface Codec<T> {
    void write(T element, DataOutputView out) throws IOException;

    T read(DataInputView in) throws IOException;
  }

  /** Makes codecs. */
  public interface Codecs<T> extends Supplier<Codec<T>>, Serializable {}

  private final Class<T> type;
  private final TypeSerializer<T> serializer;

  /** A type with a serializer of its own, as one that is stored needs. */
  public StreamType(Class<T> type, TypeSerializer<T> serializer) {
    this.type = type;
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
  public Class<T> getTypeClass() {
    return type;
  }

  @Override
  public boolean isBasicType() {
    return false;
  }

  @Override
  public boolean isTupleType() {
    return false;
  }

  @Override
  public boolean isKeyType() {
    return true;
  }

  @Override
  public int getArity() {
    return 1;
  }

  @Override
  public int getTotalFields() {
    return 1;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof StreamType;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StreamType<?> wire && type.equals(wire.type);
  }

  @Override
  public int hashCode() {
    return type.hashCode();
  }

  @Override
  public String toString() {
    return type.getSimpleName();
  }
}
