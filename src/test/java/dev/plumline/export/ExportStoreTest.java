package dev.plumline.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.Receipt;
import dev.plumline.config.SetupException;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.S3;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.flink.util.function.RunnableWithException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ExportStoreTest {
  @RegisterExtension final Postgres database = new Postgres();
  @RegisterExtension final S3 s3 = new S3();
  @TempDir Path scratch;

  @BeforeEach
  void makeTable() {
    database.execute("CREATE TABLE t (id int, v text)");
  }

  private Rig rig(String path) throws IOException {
    return new Rig(
        Rig.plan(
            database,
            "{name: t, mode: export, export: {path: '%s', prefix: 'v:{v}', columns: id, format: csv, header: false}}"
                .formatted(path)),
        scratch);
  }

  @Test
  void awkwardPrefixesReachTheirKeysOnlyWhenPublished() throws IOException {
    Rig rig = rig("oss://bucket/a b");
    Stream.of("../x", "100%", "浙江", null).forEach(value -> rig.append("1", value));
    rig.drafts.closeAll();
    assertThat(Rig.files(s3)).isEmpty();
    rig.publishClosed();
    assertThat(Rig.lines(Rig.files(s3)))
        .containsExactlyInAnyOrder(
            "a b/v:%2E.%2Fx 1", "a b/v:100%25 1", "a b/v:浙江 1", "a b/v:%null 1");
    assertThat(rig.receipts)
        .extracting(Receipt.Exported::directory)
        .contains("oss://bucket/a b/v:100%25/");
  }

  @Test
  void repeatedCommitDoublesNoFileAndNamesOneThatIsGone() throws IOException {
    Rig rig = rig("s3://bucket/out");
    rig.append("1", "kept");
    rig.append("2", "taken");
    rig.publish();
    s3.remove(
        Rig.files(s3).keySet().stream()
            .filter(key -> key.contains("taken"))
            .findAny()
            .orElseThrow());
    assertThat(rig.publishClosed()).singleElement().asString().contains("out/v:taken/part-");
    assertThat(Rig.lines(Rig.files(s3))).containsExactly("out/v:kept 1");
  }

  @Test
  void abortedUploadIsNamed() throws IOException {
    Rig rig = rig("s3://bucket/out");
    rig.append("1", "a");
    rig.drafts.closeAll();
    s3.abortUploads();

    assertThat(rig.publishClosed()).singleElement().asString().contains("out/v:a/part-");
    assertThat(Rig.files(s3)).isEmpty();
  }

  @Test
  void successMarkerIsAbsentWhileALoadIsBeingPublished() throws IOException {
    Rig rig = rig("s3://bucket/out");
    Exports.markSuccess(rig.plan);
    assertThat(s3.keys()).contains("out/_SUCCESS");
    rig.append("1", "a");
    rig.publish();
    assertThat(s3.keys()).doesNotContain("out/_SUCCESS");
  }

  @Test
  void storeThatIsAwayIsWaitedFor() throws Exception {
    Rig rig = rig("s3://bucket/out");
    String wide = "v".repeat(200);
    rig.append("1", wide);
    for (RunnableWithException step :
        List.<RunnableWithException>of(rig.drafts::closeAll, rig::publishClosed)) {
      s3.stop();
      FutureTask<Boolean> work = inBackground(step);
      await().until(ExportStoreTest::isWaiting);
      s3.start();
      work.get();
    }
    assertThat(Rig.lines(Rig.files(s3))).containsExactly("out/v:" + wide + " 1");
  }

  @Test
  void waitingCanBeInterrupted() throws Exception {
    Rig rig = rig("s3://bucket/out");
    rig.append("1", "a");
    rig.drafts.closeAll();
    s3.stop();
    Thread caller = Thread.currentThread();
    FutureTask<Boolean> interrupter =
        inBackground(
            () -> {
              await().until(ExportStoreTest::isWaiting);
              caller.interrupt();
            });
    assertThatThrownBy(rig::publishClosed).isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
    interrupter.get();
    await().until(() -> !isWaiting());
  }

  private static FutureTask<Boolean> inBackground(RunnableWithException step) {
    FutureTask<Boolean> work =
        new FutureTask<>(
            () -> {
              step.run();
              return true;
            });
    new Thread(work).start();
    return work;
  }

  /** Whether a step has failed, and pauses before its next attempt. */
  static boolean isWaiting() {
    return Thread.getAllStackTraces().values().stream()
        .map(stack -> Stream.of(stack).map(StackTraceElement::getMethodName).toList())
        .anyMatch(calls -> Collections.indexOfSubList(calls, List.of("backOff", "patiently")) >= 0);
  }

  @Test
  void prefixBeyondTheLongestKeyIsRejected() throws IOException {
    Rig rig = rig("s3://bucket/" + ("d".repeat(199) + "/").repeat(4));
    assertThat(rig.append("1", "x".repeat(173))).isNull();
    assertThat(rig.append("2", "x".repeat(174)).reason()).contains("175 bytes");
    rig.publish();
    assertThat(Rig.files(s3).keySet()).singleElement().asString().hasSizeBetween(1000, 1023);
  }

  @Test
  void fileRollsBeforeItsUploadWouldNeedOverTenThousandParts() throws IOException {
    String table = "{name: t, mode: export, export: {path: '%s', max-file-size: 100gb}}";
    Rig remote = new Rig(Rig.plan(database, table.formatted("oss://bucket/out")), scratch);
    Rig local = new Rig(Rig.plan(database, table.formatted(scratch)), scratch);
    remote.append("1", "a");
    local.append("1", "a");
    assertThat(remote.drafts.unfinished().get(0).room())
        .isBetween(9_000 * (5L << 20), 9_900 * (5L << 20));
    assertThat(local.drafts.unfinished().get(0).room()).isGreaterThan(99L << 30);
  }

  @Test
  void checkLeavesNothingAndNamesWhatIsWrong() throws Exception {
    Plan plan = rig("s3://bucket/new/deep").plan;
    Exports.check(plan);
    assertThat(s3.keys()).isEmpty();
    assertRefused(rig("s3://other/out").plan, "there is no bucket other");
    assertThatThrownBy(() -> rig("ftp://bucket/out")).hasMessageContaining("s3://bucket/directory");
    assertThatThrownBy(() -> rig("s3://key:hidden@bucket/out")).hasMessageNotContaining("hidden");
    assertThatThrownBy(() -> rig("s3://key:hidden/+@bucket/out")).hasMessageNotContaining("hidden");
    s3.connect(Map.of("s3.secret-key", "hidden"));
    assertRefused(plan, "s3.secret-key");
    assertRefused(plan, "OSS also denies s3.path.style.access: true");
    s3.stop();
    assertRefused(plan, "s3.endpoint");
  }

  private static void assertRefused(Plan plan, String words) {
    assertThatThrownBy(() -> Exports.check(plan))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(words)
        .hasMessageNotContaining("hidden");
  }

  @Test
  void externalTablesEndThePrefixWithASlash() throws IOException {
    Plan plan = rig("oss://bucket/out").plan;
    assertThat(Exports.describe(plan, plan.feeds().get(0)))
        .contains(
            "LOCATION ('s3://ENDPOINT/bucket/out/PREFIX/ config=",
            "LOCATION ('oss://ENDPOINT prefix=out/PREFIX/ id=ACCESS_KEY key=SECRET_KEY bucket=bucket')");
  }
}
