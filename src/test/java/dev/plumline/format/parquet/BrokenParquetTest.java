package dev.plumline.format.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.plumline.change.FileShare;
import dev.plumline.format.text.UnreadableFileException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BrokenParquetTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @TempDir Path folder;

  @Test
  void fileWithoutASoundFooterIsRefusedByName() throws IOException {
    byte[] file = sound(WriterVersion.PARQUET_1_0);
    assertRefused(new byte[0], "too short for Parquet");
    assertRefused(Arrays.copyOf(file, file.length / 2), "cut short");
    assertRefused(ending(file, Integer.MAX_VALUE, "PAR1"), "length is given as 2147483647 bytes");
    assertRefused(ending(file, 10, "PARE"), "is encrypted");
    assertRefused(ending(file, 10, "PAR1"), "broken footer");
    assertRefused(ending(new byte[34 << 20], 33 << 20, "PAR1"), "limit of 32 MiB");
  }

  @Test
  void footerThatDoesNotFitItsFileOrTheLimitsIsRefused() throws IOException {
    SchemaElement group =
        new SchemaElement("g").setNum_children(1).setRepetition_type(FieldRepetitionType.OPTIONAL);
    assertRefused(
        edited(footer -> footer.getSchema().addAll(1, Collections.nCopies(50_000, group))),
        "nested more than 200 deep");
    assertRefused(
        edited(footer -> footer.getRow_groups().get(0).setNum_rows(Long.MAX_VALUE)),
        "row group 1 has a column, \"n\", that has fewer values");
    assertRefused(edited(footer -> footer.getRow_groups().get(0).setNum_rows(1)), "more values");
    assertRefused(
        edited(
            footer ->
                footer
                    .getRow_groups()
                    .get(0)
                    .getColumns()
                    .get(0)
                    .getMeta_data()
                    .setData_page_offset(1L << 40)),
        "placed outside the file");
  }

  @Test
  void pageThatClaimsGigabytesIsRefusedBeforeItIsRead() throws IOException {
    byte[] file = sound(WriterVersion.PARQUET_1_0);
    PageHeader header = Util.readPageHeader(new ByteArrayInputStream(file, 4, file.length));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Util.writePageHeader(header.setUncompressed_page_size(Integer.MAX_VALUE), bytes);
    System.arraycopy(bytes.toByteArray(), 0, file, 4, bytes.size());
    assertRefused(file, "past the limit");
  }

  @ParameterizedTest
  @EnumSource(WriterVersion.class)
  void damageAnywhereGivesRowsOrARefusalInLittleMemory(WriterVersion version) throws IOException {
    byte[] sound = sound(version);
    Random random = new Random(Long.getLong("plumline.test.seed", 1));
    int refused = 0;
    for (int round = 0; round < 500 * Integer.getInteger("plumline.fuzz", 1); round++) {
      byte[] file = sound.clone();
      int at = random.nextInt(file.length - 5);
      Arrays.fill(file, at, at + random.nextInt(5), (byte) 0xFF);
      file[at + 4] = (byte) random.nextInt(random.nextBoolean() ? 16 : 256);
      long before = THREADS.getCurrentThreadAllocatedBytes();
      try {
        ParquetFiles.read(file, FileShare.WHOLE, row -> {});
      } catch (UnreadableFileException e) {
        refused++;
      }
      assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
          .as("bytes allocated after damage at %d", at)
          .isLessThan(128 << 20);
    }
    assertThat(refused).isPositive();
  }

  private byte[] sound(WriterVersion version) throws IOException {
    Path file = folder.resolve("in.parquet");
    List<Consumer<Group>> rows =
        IntStream.range(0, 40)
            .<Consumer<Group>>mapToObj(
                n ->
                    row -> {
                      row.append("n", 7L * n * n).append("s", "text " + n).append("b", n % 3 == 0);
                      for (int i = 0; i < n % 4; i++) {
                        row.append("tags", "t" + i);
                      }
                    })
            .toList();
    ParquetFiles.write(
        file,
        version,
        "required int64 n; optional binary s (UTF8); optional boolean b; repeated binary tags;",
        rows);
    return Files.readAllBytes(file);
  }

  private byte[] edited(Consumer<FileMetaData> edit) throws IOException {
    byte[] file = sound(WriterVersion.PARQUET_1_0);
    int length = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(file.length - 8);
    int start = file.length - 8 - length;
    FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(file, start, length));
    edit.accept(footer);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(file, 0, start);
    Util.writeFileMetaData(footer, out);
    return ending(Arrays.copyOf(out.toByteArray(), out.size() + 8), out.size() - start, "PAR1");
  }

  private static byte[] ending(byte[] file, int footerLength, String magic) {
    ByteBuffer changed = ByteBuffer.wrap(file.clone()).order(ByteOrder.LITTLE_ENDIAN);
    changed.position(file.length - 8).putInt(footerLength).put(magic.getBytes(US_ASCII));
    return changed.array();
  }

  private static void assertRefused(byte[] file, String cause) {
    assertThatThrownBy(() -> ParquetFiles.rows(file))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll("in.parquet", cause);
  }
}
