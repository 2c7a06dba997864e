package dev.plumline.format.avro;

import dev.plumline.format.TypedValues;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Binary Avro in memory, and the JSON that is made of it. No length in it is believed before it has
 * been held against the bytes that are left. One thread uses an instance.
 */
final class AvroInput {
  private static final int KEPT_BYTES = 64 << 10;

  final JsonBuilder json;
  final TypedValues typed;
  BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);

  /** The string or bytes that were read last. */
  byte[] value = new byte[256];

  /** Objects are indexed to so many levels. */
  AvroInput(int levels) {
    json = new JsonBuilder(levels);
    typed = new TypedValues(json);
  }

  void over(byte[] bytes, int from) {
    decoder = DecoderFactory.get().binaryDecoder(bytes, from, bytes.length - from, decoder);
  }

  int left() {
    try {
      return decoder.inputStream().available();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads to the end of the next record. After a failure, the one that follows cannot be found. */
  void read(ValueReader reader) throws BadRecordException {
    if (value.length > KEPT_BYTES) {
      value = new byte[KEPT_BYTES];
    }
    json.begin();
    try {
      reader.read(this);
    } catch (EOFException | IndexOutOfBoundsException e) {
      throw invalid("it ends too early");
    } catch (IOException e) {
      throw invalid("a number in it is too long");
    }
  }

  /** The record that was read. It throws for a bad value, which costs only this record. */
  JsonValue record() throws BadRecordException {
    return json.finish();
  }

  /** Reads a string or bytes into {@link #value}, and gives the length. */
  int sized() throws IOException, BadRecordException {
    return fixed(decoder.readLong());
  }

  /** The same for a known length. */
  int fixed(long length) throws IOException, BadRecordException {
    if (length < 0 || length > left()) {
      throw invalid(
          "it ends too early, with %d bytes left for a value of length %d"
              .formatted(Math.max(0, left()), length));
    }
    if (length > value.length) {
      value = new byte[(int) length];
    }
    decoder.readFixed(value, 0, (int) length);
    return (int) length;
  }

  /** How many items the next block of an array or map has; 0 at the end. */
  long items() throws IOException, BadRecordException {
    long count = decoder.readLong();
    if (count < 0) {
      // The size of the block follows, for readers that skip it.
      decoder.readLong();
    }
    // An item may have no bytes, as a null has none.
    if (count > Message.MAX_BYTES || count < -Message.MAX_BYTES) {
      throw invalid("an array or map has a length of " + count + ", which is past the limit");
    }
    return Math.abs(count);
  }

  /** Which of so many branches or symbols comes next. */
  int choice(int choices, String what) throws IOException, BadRecordException {
    int index = decoder.readInt();
    if (index < 0 || index >= choices) {
      throw invalid("it asks for %s %d, and there are %d".formatted(what, index, choices));
    }
    return index;
  }

  static BadRecordException invalid(String cause) {
    return new BadRecordException("the record does not fit its Avro schema: " + cause);
  }
}
