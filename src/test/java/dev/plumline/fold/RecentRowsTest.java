package dev.plumline.fold;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Origin;
import dev.plumline.value.Bytes;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RecentRowsTest {
  private static final long BUDGET = 2000;
  private static final Duration TTL = Duration.ofSeconds(1);

  private long now;

  /** Rows of lane 0, each with its key as its layers and this number as its origin's. */
  private static HeldRows held(int number, int from, int to) {
    HeldRows held = new HeldRows();
    for (int key = from; key < to; key++) {
      Bytes row = new Bytes();
      HeldRows.appendKey(row, 0, key(key));
      int layers = row.length();
      held.add(new Folded(row.append(key).toArray(), layers, new Origin("f", number), true, null));
    }
    return held;
  }

  private static byte[] key(int number) {
    return new byte[] {(byte) number};
  }

  @Test
  void keyIsKnownToBeNewOnlyWhileStateHasNothingElse() {
    RecentRows fresh = new RecentRows(BUDGET, true, TTL, () -> now);
    fresh.putAll(held(1, 0, 5));
    fresh.putAll(held(2, 4, 6));

    assertThat(fresh.find(0, key(3)).origin().number()).isEqualTo(1);
    assertThat(fresh.find(0, key(4)).origin().number()).isEqualTo(2);
    assertThat(fresh.find(1, key(4))).isSameAs(Folded.NOTHING);
    assertThat(new RecentRows(BUDGET, false, TTL, () -> now).find(1, key(4))).isNull();

    fresh.makeRoomFor(held(3, 0, 30));
    assertThat(fresh.find(0, key(4))).isNull();
    assertThat(fresh.find(1, key(4))).isNull();
  }

  @Test
  void rowsThatDoNotFitLeaveNoOlderCopy() {
    RecentRows recent = new RecentRows(BUDGET, true, TTL, () -> now);
    recent.putAll(held(1, 0, 5));
    recent.putAll(held(2, 0, 20));

    assertThat(recent.find(0, key(3))).isNull();
  }

  @Test
  void noRowOutlastsItsTimeInState() {
    RecentRows recent = new RecentRows(BUDGET, true, TTL, () -> now);
    recent.putAll(held(1, 0, 1));
    now = 999;
    recent.putAll(held(2, 1, 2));
    assertThat(recent.find(0, key(0))).isNotNull();

    now = 1000;
    assertThat(recent.find(0, key(0))).isNull();
  }
}
