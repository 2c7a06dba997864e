package dev.plumline.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.Origin;
import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.InvalidNumberEncodingException;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of an Avro container file, a block at a time. Nothing marks where a record
 * ends, so one that does not fit the schema ends the file. A record's number stands for its line.
 */
final class AvroContainer implements MessageReader {
  private static final int MOST_BLOCK_BYTES = 64 << 20;

  private final InputFile file;
  private final String topic;
  private final String source;
  private final InputStream content;
  private final BinaryDecoder framing;
  private final AvroInput input = new AvroInput(1);
  private final byte[] sync;
  private final Codec codec;
  private final ValueReader reader;
  private final SourceShape shape;

  private byte[] block = {};
  private long leftInBlock;
  private long records;

  AvroContainer(InputStream stream, InputFile file) throws IOException {
    this.file = file;
    topic = InputFile.topic(file.name());
    source = file.name() + ":";
    content = new BufferedInputStream(stream, 64 << 10);
    framing = DecoderFactory.get().directBinaryDecoder(content, null);
    if (!Arrays.equals(content.readNBytes(4), DataFileConstants.MAGIC)) {
      throw refusal("it does not start as an Avro container file does; check source.format");
    }
    Map<String, String> header = header();
    sync = bytes(DataFileConstants.SYNC_SIZE);
    codec = codec(header.getOrDefault(DataFileConstants.CODEC, Codec.NULL.word()));
    AvroSchema schema;
    try {
      String text = header.getOrDefault(DataFileConstants.SCHEMA, "");
      schema = new AvroSchema(AvroSchema.parse(text), false, Set.of());
    } catch (BadRecordException e) {
      throw refusal(e.reason());
    }
    if (schema.shape == null) {
      throw refusal(
          "its schema is of type "
              + schema.parsed.getType().getName()
              + ", and rows need a record");
    }
    reader = schema.reader;
    shape = schema.shape;
  }

  private Map<String, String> header() throws IOException {
    Map<String, String> header = new HashMap<>();
    long room = Message.MAX_BYTES;
    for (long count = number(); count != 0; count = number()) {
      if (count < 0) {
        number();
      }
      for (long left = count; left != 0; left -= Long.signum(count)) {
        byte[] key = sized(room, "its header is larger than the limit of 16 MiB");
        room -= key.length + 2;
        byte[] value = sized(room, "its header is larger than the limit of 16 MiB");
        room -= value.length;
        String name = new String(key, UTF_8);
        if (name.equals(DataFileConstants.SCHEMA) || name.equals(DataFileConstants.CODEC)) {
          header.put(name, new String(value, UTF_8));
        }
      }
    }
    return header;
  }

  private Codec codec(String word) throws IOException {
    for (Codec known : Codec.values()) {
      if (known.word().equals(word)) {
        return known;
      }
    }
    String all = Stream.of(Codec.values()).map(Codec::word).collect(joining(", "));
    throw refusal("its codec is " + Rejects.quoted(word) + ", which is not one of " + all);
  }

  @Override
  public @Nullable Message next() throws IOException {
    while (leftInBlock == 0) {
      if (input.left() > 0) {
        throw damaged("a block has more bytes than its records take");
      }
      content.mark(1);
      if (content.read() < 0) {
        return null;
      }
      content.reset();
      readBlock();
    }
    leftInBlock--;
    int from = block.length - input.left();
    try {
      input.read(reader);
    } catch (BadRecordException e) {
      throw refusal("at record " + (records + 1) + ", " + e.reason());
    }
    var place = new Message.Place(topic, file.number(), new Origin(source, ++records), 0, 0);
    byte[] raw = Arrays.copyOfRange(block, from, block.length - input.left());
    if (raw.length > Message.MAX_BYTES) {
      return Message.Unreadable.oversized(place, raw);
    }
    try {
      return new Message.Typed(place, input.record().asObject("the record"), shape, raw);
    } catch (BadRecordException e) {
      return new Message.Unreadable(place, e.reason(), raw);
    }
  }

  private void readBlock() throws IOException {
    String tooLarge = "a block" + where() + " is larger than the limit of 64 MiB";
    long count = number();
    byte[] packed = sized(MOST_BLOCK_BYTES, tooLarge);
    if (!Arrays.equals(bytes(sync.length), sync)) {
      throw damaged("a block does not end with the file's marker");
    }
    byte[] unpacked;
    try {
      unpacked = codec.unpack(packed, MOST_BLOCK_BYTES);
    } catch (IOException | RuntimeException e) {
      throw damaged("a block cannot be unpacked as " + codec.word() + " (" + e.getMessage() + ")");
    }
    if (unpacked == null) {
      throw refusal(tooLarge + " when unpacked");
    }
    // Records without bytes say nothing, and a few bytes could stand for no end of them.
    if (count < 0 || count > unpacked.length) {
      throw damaged("a block of %d bytes claims %d records".formatted(unpacked.length, count));
    }
    block = unpacked;
    leftInBlock = count;
    input.over(block, 0);
  }

  private long number() throws IOException {
    try {
      return framing.readLong();
    } catch (EOFException e) {
      throw cut();
    } catch (InvalidNumberEncodingException e) {
      throw damaged("a length is no number");
    }
  }

  private byte[] sized(long most, String ifLonger) throws IOException {
    long length = number();
    if (length < 0) {
      throw damaged("a length is negative");
    }
    if (length > most) {
      throw refusal(ifLonger);
    }
    return bytes((int) length);
  }

  private byte[] bytes(int length) throws IOException {
    byte[] bytes = content.readNBytes(length);
    if (bytes.length < length) {
      throw cut();
    }
    return bytes;
  }

  private UnreadableFileException cut() {
    return refusal("it is cut short" + where());
  }

  private UnreadableFileException damaged(String sign) {
    return refusal("it is damaged" + where() + ": " + sign);
  }

  private String where() {
    return records == 0 ? " before its first record" : " after record " + records;
  }

  private UnreadableFileException refusal(String reason) {
    return new UnreadableFileException(file.name(), reason);
  }

  @Override
  public void close() throws IOException {
    content.close();
  }
}
