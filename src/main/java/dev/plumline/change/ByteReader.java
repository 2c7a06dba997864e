package dev.plumline.change;

import java.util.Arrays;

/** Reads back what {@link Bytes} wrote. */
public final class ByteReader {
  private byte[] array = new byte[0];
  private int at;

  public ByteReader over(byte[] source) {
    array = source;
    at = 0;
    return this;
  }

  public int position() {
    return at;
  }

  public boolean hasMore() {
    return at < array.length;
  }

  public long varint() {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = array[at++];
      number |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return number;
      }
    }
  }

  public int varintAsInt() {
    return (int) varint();
  }

  /** Passes over some bytes, and gives the position of the first. */
  public int skip(int length) {
    at += length;
    return at - length;
  }

  /** Reads a slice that follows its length. */
  public byte[] sized() {
    int from = skip(varintAsInt());
    return Arrays.copyOfRange(array, from, at);
  }
}
