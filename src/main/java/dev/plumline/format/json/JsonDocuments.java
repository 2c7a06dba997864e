package dev.plumline.format.json;

import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Message;
import dev.plumline.value.nested.JsonSyntax;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts top-level arrays into their elements, and a run of pretty-printed objects into objects. It
 * follows brackets and strings only; the decoder judges the rest. Every byte but white space and
 * the punctuation between records ends up in a record or a reject.
 */
public final class JsonDocuments implements MessageReader {
  private final TextFile file;
  private final ReadBuffer buffer;
  private long line = 1;
  private long column;
  private boolean afterReturn;
  private boolean inArray;

  private JsonDocuments(TextFile file) {
    this.file = file;
    this.buffer = file.buffer;
  }

  /** Starts on a file of JSON, which is cut into lines unless it starts as a document does. */
  public static MessageReader open(InputStream content, InputFile input) throws IOException {
    TextFile file = new TextFile(content, input);
    return recognises(file.buffer) ? new JsonDocuments(file) : new JsonLines(file);
  }

  /** Whether a file starts with {@code [}, or with a line that holds a lone <code>{</code>. */
  private static boolean recognises(ReadBuffer buffer) throws IOException {
    int offset = 0;
    while (offset < Message.MAX_BYTES && JsonSyntax.isSpace(buffer.at(offset))) {
      offset++;
    }
    if (buffer.at(offset) != '{') {
      return buffer.at(offset) == '[';
    }
    int next = buffer.at(buffer.skipBlanks(offset + 1));
    return next == '\n' || next == '\r';
  }

  @Override
  public @Nullable Message next() throws IOException {
    for (int next = buffer.at(0); next >= 0; next = buffer.at(0)) {
      if (next == (inArray ? ']' : '[')) {
        inArray = !inArray;
      } else if (next != ',' && !JsonSyntax.isSpace(next)) {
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
    while (!extent.endsWith(buffer.at(offset))) {
      if (++offset > Message.MAX_BYTES) {
        head = head == null ? buffer.head() : head;
        extent.forgetSibling();
        advance(offset);
        dropped += offset;
        offset = 0;
      }
    }
    int length = (int) (extent.length() - dropped);
    if (head == null && length > Message.MAX_BYTES) {
      head = buffer.head();
    }
    byte[] text = head == null ? buffer.copy(0, length) : head;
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
      int passed = buffer.at(offset);
      if (passed == '\r' || (passed == '\n' && !afterReturn)) {
        line++;
      }
      afterReturn = passed == '\r';
      column = afterReturn || passed == '\n' ? 0 : column + 1;
    }
    buffer.drop(count);
  }

  @Override
  public void close() throws IOException {
    buffer.close();
  }
}
