package dev.plumline.ledger;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.change.Event;
import dev.plumline.change.Receipt;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that reached the committer between two checkpoints. It is one transaction.
 *
 * @param token random, since checkpoint ids repeat from run to run and cannot tell two forks of a
 *     savepoint apart
 * @param first whether {@code pre-sql} is due
 * @param last whether {@code post-sql} is due
 * @param bookmark null in format 1, and before every reader has reported
 */
public record Commit(
    String token,
    String run,
    long checkpoint,
    boolean first,
    boolean last,
    List<Receipt> receipts,
    @Nullable Bookmark bookmark) {
  public <T extends Receipt> List<T> receipts(Class<T> kind) {
    return receipts.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  List<byte[]> handles() {
    return receipts(Receipt.Exported.class).stream().map(Receipt.Exported::handle).toList();
  }

  public Map<String, List<Receipt.Staged>> byStagingTable() {
    return receipts(Receipt.Staged.class).stream()
        .collect(groupingBy(Receipt.Staged::stagingTable));
  }

  /** What the readers rejected. */
  public List<Receipt.Staged> rejects() {
    return ofNoTable(false);
  }

  /** What the folds know of the records that are newer than rejected ones. */
  public List<Receipt.Staged> markerReports() {
    return ofNoTable(true);
  }

  private List<Receipt.Staged> ofNoTable(boolean keyed) {
    return receipts(Receipt.Staged.class).stream()
        .filter(staged -> staged.table() == null && staged.keyed() == keyed)
        .toList();
  }

  public List<Event.Tally> tallies() {
    return receipts(Receipt.Counted.class).stream().map(Receipt.Counted::tally).toList();
  }

  public long records() {
    return tallies().stream().mapToLong(Event.Tally::records).sum();
  }
}
