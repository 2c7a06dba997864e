package dev.plumline.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private final Backlog backlog = new Backlog(Duration.ofSeconds(5));

  private boolean behindAt(int second, long records, long left) {
    backlog.polled(records, left, Duration.ofSeconds(second).toNanos());
    return backlog.behind();
  }

  @Test
  void aFewRecordsAreNoBacklogHoweverSlowlyTheyGo() {
    assertThat(behindAt(0, 1, 99_999)).isFalse();
    assertThat(behindAt(60, 1, 99_998)).isFalse();
  }

  @Test
  void endsOneIntervalBeforeTheReaderCatchesUp() {
    assertThat(behindAt(0, 0, 2_000_000)).isTrue();
    assertThat(behindAt(14, 1_400_000, 600_000)).isTrue();
    assertThat(behindAt(16, 200_000, 400_000)).isFalse();
  }

  @Test
  void theFirstPollsSayNothingOfTheRate() {
    assertThat(behindAt(0, 500_000, 500_000)).isTrue();
    assertThat(behindAt(1, 300_000, 200_000)).isTrue();
  }

  @Test
  void aLaterBacklogIsMeasuredByItself() {
    behindAt(0, 9_000_000, 1_000_000);
    assertThat(behindAt(1, 1_000_000, 0)).isFalse();

    assertThat(behindAt(2, 0, 500_000)).isTrue();
    assertThat(behindAt(12, 100_000, 400_000)).isTrue();
  }
}
