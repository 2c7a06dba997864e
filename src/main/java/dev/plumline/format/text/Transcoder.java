package dev.plumline.format.text;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.HexFormat;

/**
 * Reads text of another encoding as UTF-8. A byte that cannot be decoded comes out as 0xFF, which
 * UTF-8 never uses, and two hex digits: it spoils its own record only, and can be put back.
 */
final class Transcoder extends InputStream {
  private static final byte ESCAPE = (byte) 0xFF;
  private static final int CHUNK = 32 << 10;

  private final InputStream in;
  private final CharsetDecoder decoder;
  private final ByteBuffer undecoded = ByteBuffer.allocate(CHUNK).flip();
  private final CharBuffer chars = CharBuffer.allocate(CHUNK);
  private final ByteArrayOutputStream chunk = new ByteArrayOutputStream();
  private ByteBuffer ready = ByteBuffer.allocate(0);
  private boolean inputEnded;
  private boolean finished;

  Transcoder(InputStream in, Charset charset) {
    this.in = in;
    this.decoder = charset.newDecoder();
  }

  /** Whether a piece of the output stands for any undecodable bytes. */
  static boolean spoiled(byte[] output) {
    for (byte b : output) {
      if (b == ESCAPE) {
        return true;
      }
    }
    return false;
  }

  /** A piece of the output in the file's encoding again, with its undecodable bytes. */
  static byte[] original(byte[] output, Charset charset) {
    Charset encoding = charset.canEncode() ? charset : UTF_8;
    int mark = 2 * "a".getBytes(encoding).length - "aa".getBytes(encoding).length;
    ByteArrayOutputStream original = new ByteArrayOutputStream();
    int from = 0;
    while (from < output.length) {
      int to = from;
      while (to < output.length && output[to] != ESCAPE) {
        to++;
      }
      if (to > from) {
        // Leaves out the byte order mark that some encoders put first.
        byte[] text = new String(output, from, to - from, UTF_8).getBytes(encoding);
        original.write(text, mark, text.length - mark);
      }
      from = to + 3;
      if (from <= output.length) {
        original.write(HexFormat.fromHexDigits(new String(output, to + 1, 2, US_ASCII)));
      }
    }
    return original.toByteArray();
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    while (!ready.hasRemaining()) {
      if (finished) {
        return -1;
      }
      transcodeChunk();
    }
    int count = Math.min(length, ready.remaining());
    ready.get(target, offset, count);
    return count;
  }

  private void transcodeChunk() throws IOException {
    CoderResult result = decoder.decode(undecoded, chars.clear(), inputEnded);
    if (result.isUnderflow() && inputEnded) {
      finished = decoder.flush(chars).isUnderflow();
    }
    chunk.reset();
    chunk.writeBytes(chars.flip().toString().getBytes(UTF_8));
    if (result.isError()) {
      for (int i = badBytes(result); i > 0; i--) {
        chunk.write(ESCAPE);
        chunk.writeBytes(HexFormat.of().toHexDigits(undecoded.get()).getBytes(US_ASCII));
      }
    } else if (result.isUnderflow() && !inputEnded) {
      undecoded.compact();
      int count = in.read(undecoded.array(), undecoded.position(), undecoded.remaining());
      inputEnded = count < 0;
      undecoded.position(undecoded.position() + Math.max(count, 0)).flip();
    }
    ready = ByteBuffer.wrap(chunk.toByteArray());
  }

  /**
   * One code unit. A decoder may also blame what follows half a character, and that can be the end
   * of the line.
   */
  private int badBytes(CoderResult error) {
    String name = decoder.charset().name();
    return Math.min(error.length(), name.contains("UTF-32") ? 4 : name.contains("UTF-16") ? 2 : 1);
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
