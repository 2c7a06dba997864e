package dev.plumline.format.avro;

import static dev.plumline.testing.Registry.record;
import static dev.plumline.testing.Registry.schema;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.decode.MessageReaders;
import dev.plumline.format.Cutting;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.testing.Fuzzer;
import dev.plumline.testing.Registry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.junit.jupiter.api.Test;

class AvroContainerTest extends DecodingTest {
  private static final Schema ROW = schema(record("Row", "id 'int'", "a 'string'", "n 'int'"));
  private static final List<String> CODECS =
      List.of("null", "deflate", "snappy", "zstandard", "bzip2", "xz");

  private final Decoding t = files("avro", T, "name: t");

  private static byte[] row(int id, String a, int n) {
    return Registry.binary(
        ROW, Registry.datum(ROW, "{'id':%d,'a':'%s','n':%d}".formatted(id, a, n)));
  }

  /** As Avro's own writer makes it, with two records to a block. */
  private static byte[] file(String codec, byte[]... records) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (var writer = new DataFileWriter<>(new GenericDatumWriter<>(ROW))) {
      writer.setCodec(CodecFactory.fromString(codec)).create(ROW, out, new byte[16]);
      for (int i = 0; i < records.length; i++) {
        writer.appendEncoded(ByteBuffer.wrap(records[i]));
        if (i % 2 == 1) {
          writer.sync();
        }
      }
    }
    return out.toByteArray();
  }

  private List<Event> events(byte[] file) throws IOException {
    List<Event> events = new ArrayList<>();
    try (MessageReader reader =
        new MessageReaders(t.plan, UTF_8)
            .open(Cutting.trickle(file, new Random(1)), "in.avro", 0)) {
      for (Message message = reader.next(); message != null; message = reader.next()) {
        events.addAll(t.events(message));
      }
    }
    return events;
  }

  private void assertRefused(byte[] file, String cause) {
    assertThatThrownBy(() -> events(file))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageStartingWith("Cannot read in.avro: ")
        .hasMessageContaining(cause);
  }

  @Test
  void everyCodecGivesTheRecordsOfEveryBlock() throws IOException {
    for (String codec : CODECS) {
      assertThat(events(file(codec, row(1, "x", 1), row(2, "", 2), row(3, "合", 3))))
          .map(t::show)
          .containsExactly("t: id=1 a=x n=1", "t: id=2 a= n=2", "t: id=3 a=合 n=3");
      assertThat(events(file(codec))).isEmpty();
    }
  }

  @Test
  void badValueCostsOnlyItsRecord() throws IOException {
    byte[] notUtf8 = {2, 2, -1, 2};
    List<Event> events = events(file("null", notUtf8, row(2, "x", 70_000), row(3, "y", 3)));

    assertThat(events.subList(0, 2))
        .map(Event.Reject.class::cast)
        .satisfiesExactly(
            first -> {
              assertThat(first.reason()).contains("not valid UTF-8");
              assertThat(first.raw()).isEqualTo(notUtf8);
            },
            second -> {
              assertThat(second.origin()).isEqualTo("in.avro:2");
              assertThat(second.record()).isEqualTo("{\"id\":2,\"a\":\"x\",\"n\":70000}");
              assertThat(second.raw()).isEqualTo(row(2, "x", 70_000));
            });
    assertThat(t.show(events.get(2))).isEqualTo("t: id=3 a=y n=3");
  }

  @Test
  void fileThatIsCutInsideItsHeaderOrABlockIsRefused() throws IOException {
    byte[] file = file("deflate", row(1, "x", 1));
    for (int length = 4; length < file.length; length++) {
      if (length != file("deflate").length) {
        assertRefused(Arrays.copyOf(file, length), "it is cut short");
      }
    }
    assertRefused(new byte[0], "does not start as an Avro container");
    assertRefused("{\"id\": 1}".getBytes(UTF_8), "check source.format");
  }

  @Test
  void damageIsNamed() throws IOException {
    String sync = "00".repeat(16);
    assertRefused(withBlock("null", "02" + "feffffff0f"), "larger than the limit of 64 MiB");
    assertRefused(withBlock("null", "0201"), "a length is negative");
    assertRefused(withBlock("null", "feffffff0f" + "00" + sync), "claims 2147483647 records");
    assertRefused(withBlock("null", "0206020002" + "01".repeat(16)), "the file's marker");
    assertRefused(withBlock("null", "020802000200" + sync), "more bytes than its records take");
    assertRefused(withBlock("null", "020402fe" + sync), "at record 1, the record does not fit");
    assertRefused(withBlock("deflate", "0204ffff" + sync), "cannot be unpacked as deflate");
    assertRefused(withBlock("snappy", "0212" + "030802000200000000" + sync), "checksum is wrong");
    assertRefused(HexFormat.of().parseHex("4f626a0102feffffff0f"), "header is larger");
    String xz = HexFormat.of().formatHex(file("xz"));
    assertRefused(HexFormat.of().parseHex(xz.replace("04787a", "046c7a")), "its codec is \"lz\"");
  }

  private static byte[] withBlock(String codec, String hex) throws IOException {
    return HexFormat.of().parseHex(HexFormat.of().formatHex(file(codec)) + hex);
  }

  @Test
  void blockThatUnpacksPastTheLimitIsRefused() throws IOException {
    assertRefused(file("zstandard", new byte[65 << 20]), "64 MiB when unpacked");
    assertRefused(
        withBlock("snappy", "0212" + "ffffffff0700000000" + "00".repeat(16)), "when unpacked");
  }

  @Test
  void spoiltFileIsReadOrRefused() throws IOException {
    Fuzzer fuzzer = new Fuzzer();
    for (String codec : List.of("null", "deflate", "snappy", "zstandard")) {
      byte[] good = file(codec, row(1, "x", 1), row(2, "yy", 2), row(3, "zzz", 3));
      for (int round = Fuzzer.rounds(200); round > 0; round--) {
        byte[] bad = good.clone();
        bad[fuzzer.random.nextInt(bad.length)] = (byte) fuzzer.random.nextInt();
        String outcome;
        try {
          outcome = events(bad).stream().map(t::show).toList().toString();
        } catch (UnreadableFileException e) {
          outcome = e.getMessage();
        }
        assertThat(outcome).doesNotContain(Rejects.UNFORESEEN);
      }
    }
  }
}
