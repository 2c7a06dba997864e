package dev.plumline.format;

import dev.plumline.message.Message;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one file into records. The same bytes always give the same records, so a restore skips by
 * count.
 */
public interface MessageReader extends Closeable {
  /** The next record, or null at the end. */
  @Nullable Message next() throws IOException;
}
