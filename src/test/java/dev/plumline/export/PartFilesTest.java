package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.change.Receipt;
import dev.plumline.config.SetupException;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Postgres;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class PartFilesTest {
  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path out;
  @TempDir Path scratch;

  @BeforeEach
  void makeTable() {
    database.execute("CREATE TABLE t (id int, v text)");
  }

  private Plan plan(String export) {
    return Rig.plan(
        database,
        "{name: t, mode: export, export: {path: '%s', prefix: '{v}', columns: id, %s}}"
            .formatted(out, export));
  }

  @Test
  void fileClosesAtTheFirstCheckpointAfterRollAndShowsOncePublished() throws IOException {
    Rig rig = new Rig(plan("format: csv, roll: 10s"), scratch);
    rig.append("1", "a");
    rig.now = 9_999;
    rig.append("2", "a");
    rig.append("3", "b");
    rig.drafts.closeDue();
    assertThat(rig.receipts).isEmpty();
    rig.now = 10_000;
    rig.drafts.closeDue();
    assertThat(Rig.files(out)).isEmpty();
    rig.publishClosed();
    assertThat(Rig.files(out).values()).containsExactly("id\n1\n2\n");
    assertThat(rig.receipts.get(0).directory()).isEqualTo(out + "/a/");
    assertThat(rig.receipts.get(0).columns()).isEqualTo("\"id\" integer");
  }

  @Test
  void noFileOutgrowsItsSizeAndEachHasTheHeader() throws IOException {
    Rig rig = new Rig(plan("format: csv, max-file-size: 1kb"), scratch);
    IntStream.range(1000, 4000).forEach(id -> rig.append("" + id, "a"));
    rig.publish();
    assertThat(Rig.files(out).values())
        .hasSize(15)
        .allSatisfy(text -> assertThat(text).startsWith("id\n").hasSizeLessThanOrEqualTo(1024));
    assertThat(Rig.lines(Rig.files(out))).hasSize(3015).contains("a 1000", "a 3999");
  }

  @Test
  void unsortedRowsBeyondTheHeapBudgetStillMakeOneFilePerPrefix() throws IOException {
    Rig rig = new Rig(plan("compression: gzip"), scratch, new PartFiles.Limits(20_000, 0));
    new Random(1).ints(10_000, 0, 200).forEach(id -> rig.append("" + id, "p" + id));
    assertThat(spillFiles()).isEqualTo(200);
    rig.publish();
    assertThat(Rig.files(out)).hasSize(200);
    assertThat(Rig.lines(Rig.files(out)).stream().sorted().toList())
        .isEqualTo(rig.lines.stream().sorted().toList());
    assertThat(spillFiles()).isZero();
  }

  private long spillFiles() throws IOException {
    try (Stream<Path> all = Files.walk(scratch)) {
      return all.filter(Files::isRegularFile).count();
    }
  }

  @Test
  void largestFilesCloseEarlyRatherThanSwellCheckpoints() throws IOException {
    Rig rig = new Rig(plan("roll: 1h"), scratch, new PartFiles.Limits(1 << 20, 100));
    rig.append("1", "small");
    IntStream.range(0, 11).forEach(id -> rig.append("1", "large"));
    rig.drafts.closeDue();
    assertThat(rig.receipts).extracting(Receipt.Exported::prefix).containsExactly("large");
    assertThat(rig.drafts.unfinished()).extracting(PartFile::prefix).containsExactly("small");
  }

  @Test
  void savedFileKeepsItsFormatAndCanBeRestoredTwice() throws IOException {
    Rig first = new Rig(plan("format: csv"), scratch, new PartFiles.Limits(6, 100));
    IntStream.range(0, 4).forEach(id -> first.append("" + id, "a"));
    ByteArrayOutputStream state = new ByteArrayOutputStream();
    first.drafts.unfinished().get(0).save(state);
    state.write("the next partition".getBytes(UTF_8));
    for (int restores = 0; restores < 2; restores++) {
      Rig next = new Rig(plan("format: json"), scratch);
      next.drafts.restore(new ByteArrayInputStream(state.toByteArray()));
      next.drafts.closeDue();
      next.publishClosed();
    }
    assertThat(Rig.files(out).keySet()).allMatch(name -> name.endsWith(".csv"));
    assertThat(Rig.files(out).values()).containsExactly("id\n0\n1\n2\n3\n", "id\n0\n1\n2\n3\n");
  }

  @Test
  void discardedFilesLeaveNothing() throws IOException {
    Rig rig = new Rig(plan("format: csv"), scratch);
    rig.append("1", "a");
    rig.drafts.closeAll();
    assertThat(out.resolve("a")).isNotEmptyDirectory();
    Exports.discard(rig.receipts);
    assertThat(out.resolve("a")).isEmptyDirectory();
    assertThat(rig.publishClosed()).singleElement().asString().startsWith(out + "/a/part-");
  }

  @Test
  void checkLeavesNothingAndNamesADirectoryThatCannotBeMade() throws IOException {
    Path root = out;
    out = root.resolve("new/deep");
    Exports.check(plan("format: csv"));
    assertThat(root).isEmptyDirectory();
    Files.createFile(root.resolve("new"));
    assertThatThrownBy(() -> Exports.check(plan("format: csv")))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("Cannot write to export.path " + out);
  }
}
