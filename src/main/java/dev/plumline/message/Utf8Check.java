package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.Arrays;

/** Tells whether bytes are UTF-8. Jackson lets overlong forms and surrogates through. */
public final class Utf8Check {
  private final CharsetDecoder decoder = UTF_8.newDecoder();
  private final CharBuffer discarded = CharBuffer.allocate(2048);

  /** For a rare check. One that is made for each record reuses an instance. */
  public static boolean isValid(byte[] bytes) {
    return Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes);
  }

  public boolean valid(byte[] bytes, int from, int to) {
    ByteBuffer input = ByteBuffer.wrap(bytes, from, to - from);
    decoder.reset();
    CoderResult result;
    do {
      result = decoder.decode(input, discarded.clear(), true);
    } while (result.isOverflow());
    return result.isUnderflow();
  }
}
