package dev.plumline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.console.Failure;
import dev.plumline.console.Progress;
import dev.plumline.console.TextTable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import org.apache.flink.runtime.JobException;
import org.apache.flink.util.SerializedThrowable;
import org.junit.jupiter.api.Test;

/** What the console says, where no process is needed to see it. */
class WordingTest {
  @Test
  void failureIsFoundUnderWrappersAndAcrossSerialization() {
    Throwable remote =
        new SerializedThrowable(new IOException("task failed", new JobFailure("the reason")));
    assertThat(
            Failure.of(new SerializedThrowable(new JobException("Recovery is suppressed", remote))))
        .isEqualTo(new Failure(1, "the reason"));
    assertThat(Failure.of(new ExecutionException(new SetupException("the setting"))))
        .isEqualTo(new Failure(2, "the setting"));
  }

  @Test
  void unforeseenFailureGivesItsRootCauseWithoutATrace() {
    assertThat(Failure.of(new ExecutionException(new IOException("disk gone\n\tat a.b(C.java:1)"))))
        .isEqualTo(new Failure(1, "disk gone"));
  }

  @Test
  void progressHasABarOnlyWhereTheSizeIsKnown() {
    Duration time = Duration.ofSeconds(75);
    assertThat(Progress.line(12_000, 160, time, 50, OptionalLong.of(200)))
        .isEqualTo(
            "[######..................]  25%  12,000 records read, 160 a second, 1 min 15 s");
    assertThat(Progress.line(1, 0, time, 0, OptionalLong.empty()))
        .isEqualTo("1 record read, 0 a second, 1 min 15 s");
  }

  @Test
  void tableStaysAlignedWithWideCharactersAndLineBreaks() {
    TextTable table = new TextTable().column("name", false).numbers("n");
    table.add(List.of("日本語", "1"));
    table.add(List.of("a\nb", "22"));
    assertThat(table.take()).isEqualTo("name     n\n------  --\n日本語   1\na\\nb    22");
  }
}
