package dev.plumline.value.nested;

import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Walks stored arrays. One thread uses an instance. */
public final class StoredArray {
  /** Is told of each element's stored form, which is null for a null. */
  public interface Elements {
    void accept(byte @Nullable [] text, int from, int to);
  }

  private final ArrayShape shape;

  /** {@code marks} is told of the characters that open an array, close it and separate members. */
  public StoredArray(IntConsumer marks, Elements elements) {
    shape = new ArrayShape(marks, (kind, text, from, to) -> elements.accept(text, from, to));
  }

  /** Gives its dimensions, of which an empty one has none. */
  public int walk(byte[] stored, int from, int to) {
    return ArrayConverter.walkStored(stored, from, to, shape).dimensions();
  }
}
