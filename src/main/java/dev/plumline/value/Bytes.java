package dev.plumline.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.util.Arrays;

/** A growing run of bytes that is reused from record to record. */
public final class Bytes {
  private byte[] array = new byte[256];
  private int length;

  /** The backing array, which is valid until the next append. */
  public byte[] array() {
    return array;
  }

  public int length() {
    return length;
  }

  /** Forgets everything from this length on. */
  public void truncate(int newLength) {
    length = newLength;
  }

  public Bytes clear() {
    length = 0;
    return this;
  }

  /** Forgets what an unusually large record left, and lets go of its room. */
  public void shrink() {
    if (array.length > 1 << 20) {
      array = new byte[256];
      length = 0;
    }
  }

  public Bytes append(int singleByte) {
    reserve(1);
    array[length++] = (byte) singleByte;
    return this;
  }

  public Bytes append(byte[] source, int from, int to) {
    reserve(to - from);
    System.arraycopy(source, from, array, length, to - from);
    length += to - from;
    return this;
  }

  public Bytes append(byte[] source) {
    return append(source, 0, source.length);
  }

  public Bytes append(String text) {
    return append(text.getBytes(UTF_8));
  }

  /** Appends a number in decimal digits. */
  public Bytes appendDecimal(long number) {
    reserve(20);
    length = NumberOutput.outputLong(number, array, length);
    return this;
  }

  /** Appends a number below 100 in two digits. */
  public Bytes appendPair(int number) {
    reserve(2);
    array[length++] = (byte) ('0' + number / 10);
    array[length++] = (byte) ('0' + number % 10);
    return this;
  }

  /** Appends an unsigned number seven bits at a time, lowest first. */
  public Bytes appendVarint(long number) {
    reserve(10);
    long rest = number;
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      array[length++] = (byte) (rest | 0x80);
    }
    array[length++] = (byte) rest;
    return this;
  }

  /**
   * Appends an unsigned number so that bytes sort as numbers do: its size, then its bytes, highest
   * first.
   */
  public Bytes appendSortable(long number) {
    int size = (Long.SIZE - Long.numberOfLeadingZeros(number) + 7) / 8;
    reserve(size + 1);
    array[length++] = (byte) size;
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
      array[length++] = (byte) (number >>> shift);
    }
    return this;
  }

  /** Appends the low bytes of a signed number so that they sort as the numbers do. */
  public Bytes appendSigned(long number, int size) {
    long shifted = number ^ (1L << (8 * size - 1));
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
      append((int) (shifted >>> shift));
    }
    return this;
  }

  /** Appends a slice after its length. */
  public Bytes appendSized(byte[] source, int from, int to) {
    return appendVarint(to - from).append(source, from, to);
  }

  public byte[] toArray() {
    return Arrays.copyOf(array, length);
  }

  /** Kept small enough for HotSpot's C1 compiler to inline. */
  private void reserve(int more) {
    if (more > array.length - length) {
      grow(more);
    }
  }

  private void grow(int more) {
    array =
        Arrays.copyOf(
            array, Math.max(Math.addExact(length, more), array.length + array.length / 2));
  }

  @Override
  public String toString() {
    return new String(array, 0, length, UTF_8);
  }
}
