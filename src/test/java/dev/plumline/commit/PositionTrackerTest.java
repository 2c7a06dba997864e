package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.change.Positions;
import dev.plumline.change.Positions.File;
import dev.plumline.change.Receipt;
import dev.plumline.ledger.Bookmark;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PositionTrackerTest {
  private final PositionTracker tracker = new PositionTracker(false);

  private void report(int reader, String path, File file) {
    Positions positions = new Positions();
    positions.put(path, file);
    tracker.takes(new Receipt.Positioned(new Event.Reached(reader, 2, positions)));
  }

  @Test
  void nothingIsRecordedUntilEveryReaderHasSaidWhatItStillHas() {
    report(0, "a", File.handedOut());
    assertThat(tracker.seal(true)).isNull();

    report(1, "a", new File(7, "a", 12));
    assertThat(tracker.seal(false)).isNull();
    report(0, "b", File.whole(8));

    Bookmark bookmark = tracker.seal(true);
    assertThat(bookmark.whole()).isTrue();
    assertThat(bookmark.positions().files())
        .containsEntry("a", new File(7, "a", 12))
        .containsEntry("b", File.whole(8));
  }

  @Test
  void whatIsKeptAndWhatIsWrittenFollowTheDirectoryAndNotItsHistory() {
    int present = 1000;
    int commits = 10_000;
    List<Bookmark> kept = new ArrayList<>();
    long written = 0;
    for (int n = 0; n < commits; n++) {
      report(0, "f" + (n - present), File.goneBefore(n));
      report(1, "f" + n, File.whole(n));
      Bookmark bookmark = tracker.seal(true);
      if (bookmark.whole()) {
        kept.clear();
      }
      kept.add(bookmark);
      written += bookmark.positions().size();
      assertThat(kept.size()).isLessThan(40);
    }

    Positions read = new Positions();
    kept.forEach(bookmark -> read.putAll(bookmark.positions()));
    assertThat(read.size()).isLessThan(present + 40);
    read.forgetGoneFiles();
    assertThat(read.files()).hasSize(present).containsKey("f" + (commits - present));
    assertThat(written / commits).isLessThan(40);
  }
}
