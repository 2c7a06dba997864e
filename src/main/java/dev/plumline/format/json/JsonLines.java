package dev.plumline.format.json;

import dev.plumline.format.MessageReader;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Message;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Cuts a file of one JSON text a line. */
final class JsonLines implements MessageReader {
  private final TextFile file;
  private final ReadBuffer buffer;
  private long line;

  JsonLines(TextFile file) {
    this.file = file;
    this.buffer = file.buffer;
  }

  @Override
  public @Nullable Message next() throws IOException {
    while (buffer.at(0) >= 0) {
      line++;
      int end = buffer.lineEnd(0);
      if (end == ReadBuffer.TOO_LONG) {
        Message oversized = file.oversized(line, buffer.head());
        buffer.dropLine();
        return oversized;
      }
      // Files that were joined have a byte order mark at each seam.
      int from = buffer.at(0) == 0xEF && buffer.startsWith(0xEF, 0xBB, 0xBF) ? 3 : 0;
      byte[] text = buffer.skipBlanks(from) < end ? buffer.copy(from, end) : null;
      buffer.drop(buffer.nextLine(end));
      if (text != null) {
        return file.json(line, text);
      }
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    buffer.close();
  }
}
