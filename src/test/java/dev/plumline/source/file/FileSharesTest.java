package dev.plumline.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.FileShare;
import dev.plumline.change.Positions;
import dev.plumline.change.Positions.File;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the positions of a file that readers share mean to a start from the target. */
class FileSharesTest {
  private final List<String> shares = FileShare.keys("/in/a", 3);
  private final Positions read = new Positions();
  private final FileInput input = new FileInput(List.of("/in"), null, "UTF-8");

  @Test
  void sharesGoOnWhereEachStoodAndThoseNotBegunKeepTheFilesNumber() {
    read.put(shares.get(0), File.whole(4).named("a"));
    read.put(shares.get(1), new File(4, "a", 70));

    FileState state = FileState.after(read);
    assertThat(state.waiting())
        .containsExactlyInAnyOrder(
            new FileSplit(4, shares.get(1), "a", 70), new FileSplit(4, shares.get(2), "a", 0));
    assertThat(state.known()).containsExactlyInAnyOrderElementsOf(shares);
    assertThat(state.nextNumber()).isEqualTo(5);
    assertThat(read.begunFiles()).containsExactly("/in/a");
    assertThat(input.resumeAt(read)).isEmpty();
  }

  @Test
  void shareThatALaterOneOvertookIsWarnedOf() {
    read.put(shares.get(2), new File(4, "a", 1));
    assertThat(input.resumeAt(read))
        .singleElement()
        .asString()
        .contains("a is read after row groups");
  }

  @Test
  void fileIsFinishedOnlyWithAllItsShares() {
    read.put("/in/b", File.handedOut());
    read.put(shares.get(0), File.handedOut());
    read.put(shares.get(2), File.whole(4));
    assertThat(read.finishedFiles()).containsExactly("/in/b");
    read.put(shares.get(1), File.whole(4));
    assertThat(read.finishedFiles()).containsExactlyInAnyOrder("/in/a", "/in/b");
  }
}
