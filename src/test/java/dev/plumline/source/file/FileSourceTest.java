package dev.plumline.source.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Waits;
import dev.plumline.message.Message;
import dev.plumline.source.Connector;
import dev.plumline.source.SourceRun;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileSourceTest {
  @TempDir Path in;
  @TempDir Path savepoints;

  private JobSpec job(String settings) {
    return SourceRun.job("type: file, path: '%s', %s".formatted(in, settings));
  }

  private void moveIn(String name, String content) throws IOException {
    Files.move(Files.writeString(in.resolve(".new"), content), in.resolve(name));
  }

  private static byte[] gzip(String... members) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (String member : members) {
      try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
        out.write(member.getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  private static List<String> places(SourceRun run) {
    return run.all(Message.Json.class).stream()
        .map(json -> json.place().file() + " " + json.place().origin())
        .toList();
  }

  @Test
  void filesAreNumberedInNameOrderAndEveryReaderEnds() throws Exception {
    moveIn("10.json", "{}");
    moveIn("11.json", "");
    Files.write(in.resolve("9.json.gz"), gzip("{}\n", "{}\n"));

    SourceRun run = SourceRun.load(job(""), 4);

    assertThat(places(run))
        .containsExactlyInAnyOrder("0 9.json.gz:1", "0 9.json.gz:2", "1 10.json:1");
    assertThat(run.all(Message.End.class)).hasSize(4);
    assertThat(Connector.of(job("")).size()).hasValue(2 + Files.size(in.resolve("9.json.gz")));
  }

  @Test
  void watchWaitsForAnEmptyFileToGetItsContent() throws Exception {
    moveIn("a", "");
    moveIn("b", "1");
    try (SourceRun run = new SourceRun(job("watch: 20ms"), 1)) {
      run.awaitMessages(1);
      Files.writeString(in.resolve("a"), "2");
      run.awaitMessages(2);

      assertThat(run.texts()).containsExactly("1", "2");
    }
  }

  @Test
  void damagedGzipFailsTheJobByName() throws Exception {
    Files.write(in.resolve("1.json.gz"), Arrays.copyOf(gzip("{}\n".repeat(1000)), 30));

    try (SourceRun run = new SourceRun(job("watch: 1s"), 1)) {
      assertThat(run.failure()).contains("1.json.gz", "cut short");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 12, 20})
  void gzipCutAnywhereInALaterMemberIsDamaged(int missing) throws IOException {
    byte[] whole = gzip("{}\n", "{}\n");
    Path file = Files.write(in.resolve("1.gz"), Arrays.copyOf(whole, whole.length - missing));

    try (FileContent content =
        new FileContent(file.toString(), bytes -> {}, () -> Waits.UNLISTED.begin("the file"))) {
      assertThatThrownBy(content::readAllBytes).isInstanceOf(FileContent.DamagedException.class);
    }
  }

  @Test
  void restoreGoesOnInMidFileAtAnotherParallelism() throws Exception {
    List<String> expected = new ArrayList<>();
    for (int file = 0; file < 3; file++) {
      moveIn(file + ".json", "{}\n".repeat(30_000));
      for (int line = 1; line <= 30_000; line++) {
        expected.add(file + " " + file + ".json:" + line);
      }
    }
    List<String> seen = new ArrayList<>();
    String savepoint;
    try (SourceRun run = new SourceRun(job("watch: 50ms"), 2, null, true)) {
      run.awaitMessages(1);
      savepoint = run.stop(savepoints, false);
      seen.addAll(places(run));
    }
    assertThat(seen).hasSizeLessThan(60_000);
    moveIn("+early-name.json", "{}");
    expected.add("3 +early-name.json:1");

    try (SourceRun run = new SourceRun(job("watch: 50ms"), 1, savepoint, false)) {
      run.awaitMessages(expected.size() - seen.size());
      run.stop(savepoints, false);
      seen.addAll(places(run));
    }
    assertThat(seen.stream().sorted().toList()).isEqualTo(expected.stream().sorted().toList());
  }

  @Test
  void watchReadsEachFileOnceForgetsRemovedOnesAndOutlivesAStrayOne() throws Exception {
    try (SourceRun run = new SourceRun(job("watch: 20ms"), 1)) {
      moveIn("a", "1");
      moveIn("b", "2");
      run.awaitMessages(2);
      Files.delete(in.resolve("a"));
      moveIn("c", "PK\3\4");
      run.awaitMessages(3);
      moveIn("d", "3");
      run.awaitMessages(4);
      moveIn("a", "4");
      run.awaitMessages(5);
      run.stop(savepoints, true);

      assertThat(run.texts()).containsExactlyInAnyOrder("1", "2", "3", "4");
      assertThat(run.all(Message.Unreadable.class))
          .singleElement()
          .extracting(Message.Unreadable::reason)
          .asString()
          .contains("zip");
      assertThat(run.all(Message.End.class)).isEmpty();
    }
  }

  @Test
  void drainedLoadSendsNoEnd() throws Exception {
    moveIn("1.json", "{}\n".repeat(200_000));

    try (SourceRun run = new SourceRun(job(""), 1, null, true)) {
      run.awaitMessages(1);
      run.stop(savepoints, true);
      assertThat(run.all(Message.End.class)).isEmpty();
    }
  }

  @Test
  void checkNamesWhatIsWrong() throws IOException {
    SourceRun.check(job("watch: 1s"));
    assertThatThrownBy(() -> SourceRun.check(job("")))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("no file matches " + in);
    assertThatThrownBy(() -> SourceRun.check(SourceRun.job("type: file, path: 'nosuch://x/y'")))
        .hasMessageContaining("no file system");
    moveIn("1.xlsx", "PK\3\4");
    assertThatThrownBy(() -> Connector.of(job("")).check(SourceRun.plan(job(""))))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("1.xlsx");
  }

  @Test
  void stateOfAnUnknownVersionIsRefused() {
    assertThatThrownBy(() -> FileState.STATES.deserialize(2, new byte[0]))
        .hasMessageContaining("version 2");
  }
}
