package dev.plumline.format.json;

import dev.plumline.format.MessageReader;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Message;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Cuts a file of one JSON text a line. */
public final class JsonLines implements MessageReader {
  private final TextFile file;
  private final ReadBuffer window;
  private long line;

  public JsonLines(TextFile file, ReadBuffer window) {
    this.file = file;
    this.window = window;
  }

  @Override
  public @Nullable Message next() throws IOException {
    while (window.at(0) >= 0) {
      line++;
      int end = window.lineEnd(0);
      if (end == ReadBuffer.TOO_LONG) {
        Message oversized = file.oversized(line, window.copy(0, ReadBuffer.HEAD_BYTES));
        window.dropLine();
        return oversized;
      }
      // Files that were joined have a byte order mark at each seam.
      int from = window.at(0) == 0xEF && window.startsWith(0xEF, 0xBB, 0xBF) ? 3 : 0;
      byte[] text = window.skipBlanks(from) < end ? window.copy(from, end) : null;
      window.drop(window.nextLine(end));
      if (text != null) {
        return file.json(line, text);
      }
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    window.close();
  }
}
