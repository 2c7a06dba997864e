package dev.plumline.format.json;

import dev.plumline.format.MessageReader;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Message;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts top-level arrays into their elements, and a run of pretty-printed objects into objects. It
 * follows brackets and strings only; the decoder judges the rest. Every byte but white space and
 * the punctuation between records ends up in a record or a reject.
 */
public final class JsonDocuments implements MessageReader {
  private final TextFile file;
  private final ReadBuffer window;
  private long line = 1;
  private long column;
  private boolean afterReturn;
  private boolean inArray;

  public JsonDocuments(TextFile file, ReadBuffer window) {
    this.file = file;
    this.window = window;
  }

  /** Whether a file starts with {@code [}, or with a line that holds a lone <code>{</code>. */
  public static boolean recognises(ReadBuffer window) throws IOException {
    int offset = 0;
    while (offset < Message.MAX_BYTES && JsonExtent.isSpace(window.at(offset))) {
      offset++;
    }
    if (window.at(offset) != '{') {
      return window.at(offset) == '[';
    }
    int next = window.at(window.skipBlanks(offset + 1));
    return next == '\n' || next == '\r';
  }

  @Override
  public @Nullable Message next() throws IOException {
    for (int next = window.at(0); next >= 0; next = window.at(0)) {
      if (next == (inArray ? ']' : '[')) {
        inArray = !inArray;
      } else if (next != ',' && !JsonExtent.isSpace(next)) {
        return record();
      }
      advance(1);
    }
    if (inArray) {
      inArray = false;
      return file.unreadable(
          line, "the array is not closed with ]; the file may have been cut short", new byte[0]);
    }
    return null;
  }

  private Message record() throws IOException {
    long firstLine = line;
    JsonExtent extent = new JsonExtent(inArray, column);
    byte[] head = null;
    long dropped = 0;
    int offset = 0;
    while (!extent.endsWith(window.at(offset))) {
      if (++offset > Message.MAX_BYTES) {
        head = head == null ? window.copy(0, ReadBuffer.HEAD_BYTES) : head;
        extent.forgetSibling();
        advance(offset);
        dropped += offset;
        offset = 0;
      }
    }
    int length = (int) (extent.length() - dropped);
    if (head == null && length > Message.MAX_BYTES) {
      head = window.copy(0, ReadBuffer.HEAD_BYTES);
    }
    byte[] text = head == null ? window.copy(0, length) : head;
    advance(length);
    if (extent.cutShort()) {
      inArray = false;
      return file.unreadable(
          firstLine,
          "the file ends inside this record: a bracket or quote is not closed, or the file was cut short",
          text);
    }
    return head == null ? file.json(firstLine, text) : file.oversized(firstLine, head);
  }

  private void advance(int count) throws IOException {
    for (int offset = 0; offset < count; offset++) {
      int passed = window.at(offset);
      if (passed == '\r' || (passed == '\n' && !afterReturn)) {
        line++;
      }
      afterReturn = passed == '\r';
      column = afterReturn || passed == '\n' ? 0 : column + 1;
    }
    window.drop(count);
  }

  @Override
  public void close() throws IOException {
    window.close();
  }
}
