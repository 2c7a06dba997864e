package dev.plumline.format.text;

import dev.plumline.message.Message;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The unread part of a file. Callers look ahead by offsets from its start, then drop what they have
 * used. A line ends at LF, CRLF or a lone CR.
 */
public final class ReadBuffer implements Closeable {

  /** What {@link #lineEnd} gives for a line that ends past the record limit. */
  public static final int TOO_LONG = -1;

  private static final int READ_BYTES = 128 << 10;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final InputStream in;
  private byte[] bytes = new byte[READ_BYTES];
  private int start;
  private int limit;
  private boolean ended;

  ReadBuffer(InputStream in) {
    this.in = in;
  }

  /** The byte at an offset, or -1 past the end of the file. */
  public int at(int offset) throws IOException {
    while (offset >= limit - start) {
      if (!fill()) {
        return -1;
      }
    }
    return bytes[start + offset] & 0xFF;
  }

  public boolean startsWith(int... expected) throws IOException {
    for (int i = 0; i < expected.length; i++) {
      if (at(i) != expected[i]) {
        return false;
      }
    }
    return true;
  }

  /** The offset of the next line break or of the file's end, or {@link #TOO_LONG}. */
  public int lineEnd(int from) throws IOException {
    int end = findBreak(start + from) - start;
    while (end == limit - start && end <= Message.MAX_BYTES && fill()) {
      end = findBreak(start + end) - start;
    }
    return end > Message.MAX_BYTES ? TOO_LONG : end;
  }

  /** The offset of the line that follows the one that ends at {@code end}. */
  public int nextLine(int end) throws IOException {
    int first = at(end);
    if (first < 0) {
      return end;
    }
    return first == '\r' && at(end + 1) == '\n' ? end + 2 : end + 1;
  }

  /** The first offset from {@code from} on that holds no space or tab, within the record limit. */
  public int skipBlanks(int from) throws IOException {
    int offset = from;
    while (offset <= Message.MAX_BYTES && (at(offset) == ' ' || at(offset) == '\t')) {
      offset++;
    }
    return offset;
  }

  /** What is kept of an oversized record that starts here. */
  public byte[] head() {
    return copy(0, Message.HEAD_BYTES);
  }

  public byte[] copy(int from, int to) {
    return Arrays.copyOfRange(bytes, start + from, start + to);
  }

  /** The bytes themselves, valid until the next look ahead. */
  public ByteBuffer view(int from, int to) {
    return ByteBuffer.wrap(bytes, start + from, to - from);
  }

  /** Drops bytes that have been looked at. */
  public void drop(int count) {
    start += count;
  }

  /** Drops the first line, however long it is, without holding it. */
  public void dropLine() throws IOException {
    do {
      start = findBreak(start);
    } while (start == limit && fill());
    drop(nextLine(0));
  }

  private int findBreak(int from) {
    int place = from;
    while (place < limit) {
      if (limit - place >= Long.BYTES) {
        // Eight bytes at a time: the lowest bit set marks the first byte that is CR or less.
        long word = (long) WORDS.get(bytes, place);
        long low = (word - 0x0E0E0E0E0E0E0E0EL) & ~word & 0x8080808080808080L;
        if (low == 0) {
          place += Long.BYTES;
          continue;
        }
        place += Long.numberOfTrailingZeros(low) >>> 3;
      }
      if (bytes[place] == '\n' || bytes[place] == '\r') {
        break;
      }
      place++;
    }
    return place;
  }

  private boolean fill() throws IOException {
    if (ended) {
      return false;
    }
    if (limit == bytes.length) {
      int held = limit - start;
      byte[] next =
          held > bytes.length / 2 ? new byte[held + Math.min(held, Message.MAX_BYTES / 4)] : bytes;
      System.arraycopy(bytes, start, next, 0, held);
      bytes = next;
      start = 0;
      limit = held;
    }
    int count = in.read(bytes, limit, Math.min(READ_BYTES, bytes.length - limit));
    ended = count < 0;
    limit += Math.max(count, 0);
    return !ended;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
