package dev.plumline.fold;

import dev.plumline.flink.ImmutableSerializer;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * Stores a key as its table's fingerprint, then its length and bytes. Flink finds the snapshot by
 * its name.
 */
public final class RowKeySerializer extends ImmutableSerializer<RowKey> {
  private static final long serialVersionUID = 1L;
  private static final int LONG_KEY = 0xFF;

  @Override
  public void serialize(RowKey key, DataOutputView out) throws IOException {
    out.writeLong(key.table());
    out.write(Math.min(key.key().length, LONG_KEY));
    if (key.key().length >= LONG_KEY) {
      out.writeInt(key.key().length);
    }
    out.write(key.key());
  }

  @Override
  public RowKey deserialize(DataInputView in) throws IOException {
    long table = in.readLong();
    int length = in.readUnsignedByte();
    byte[] key = new byte[length == LONG_KEY ? in.readInt() : length];
    in.readFully(key);
    return new RowKey(table, key);
  }

  @Override
  public RowKeySerializer duplicate() {
    return this;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RowKeySerializer;
  }

  @Override
  public int hashCode() {
    return RowKeySerializer.class.hashCode();
  }

  @Override
  public TypeSerializerSnapshot<RowKey> snapshotConfiguration() {
    return new Format1();
  }

  /** The first format of keys. */
  public static final class Format1 extends SimpleTypeSerializerSnapshot<RowKey> {
    public Format1() {
      super(RowKeySerializer::new);
    }
  }
}
