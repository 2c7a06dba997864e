package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Positions;
import dev.plumline.commit.SourceLag.Standing;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class SourceLagTest {
  private final SourceLag lag = new SourceLag(second(0));

  @Test
  void topicIsCaughtUpToTheLastLookThatIsCommitted() {
    lag.saw(offset("a", 10), second(2));
    lag.saw(offset("a", 20), second(4));
    lag.saw(offset("a", 20), second(6));
    assertThat(lag.standing()).isEqualTo(new Standing(second(0), 20));
    lag.committed(offset("a", 15));
    assertThat(lag.standing()).isEqualTo(new Standing(second(2), 5));
    lag.committed(offset("a", 20));
    assertThat(lag.standing()).isEqualTo(new Standing(second(6), 0));
    lag.saw(offset("a", 20), second(8));
    assertThat(lag.standing()).isEqualTo(new Standing(second(8), 0));
  }

  @Test
  void offsetsOfAnEarlierTopicOfTheSameNameDoNotCount() {
    lag.committed(offset("a", 100));
    lag.saw(offset("a", 200), second(2));
    lag.saw(offset("b", 5), second(4));
    lag.committed(new Positions());
    assertThat(lag.standing()).isEqualTo(new Standing(second(2), 5));
    lag.committed(offset("b", 5));
    assertThat(lag.standing()).isEqualTo(new Standing(second(4), 0));
  }

  @Test
  void longBacklogIsNeverSaidToBeCommittedEarly() {
    for (int second = 1; second <= 100_000; second++) {
      lag.saw(offset("a", second), second(second));
    }
    lag.committed(offset("a", 50_000));
    assertThat(lag.standing().caughtUpAt()).isBetween(second(47_000), second(50_000));
  }

  @Test
  void fileCountsUntilItIsReadToItsEndOrGone() {
    Positions both = file("a", Positions.File.handedOut());
    both.put("b", Positions.File.handedOut());
    lag.saw(both, second(2));
    lag.committed(file("a", new Positions.File(0, "a", 7)));
    assertThat(lag.standing()).isEqualTo(new Standing(second(0), 2));
    lag.saw(file("a", Positions.File.handedOut()), second(4));
    lag.committed(file("a", Positions.File.whole(0)));
    assertThat(lag.standing()).isEqualTo(new Standing(second(4), 0));
  }

  private static Instant second(int second) {
    return Instant.ofEpochSecond(second);
  }

  private static Positions offset(String topicId, long offset) {
    Positions positions = new Positions();
    positions.put(new Positions.Partition("t", 0, topicId, offset));
    return positions;
  }

  private static Positions file(String path, Positions.File file) {
    Positions positions = new Positions();
    positions.put(path, file);
    return positions;
  }
}
