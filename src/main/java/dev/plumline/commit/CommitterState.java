package dev.plumline.commit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.change.StoredJson;
import dev.plumline.ledger.Commit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the committer keeps in checkpoints and savepoints.
 *
 * @param run the run that wrote it
 * @param lastToken the commit that comes before the pending ones, if the job has had any
 * @param pending sealed by checkpoints that had not completed, oldest first
 * @param patience how many more rejects the job may have before its first row
 * @param wear by table id, what has changed since each was last vacuumed or analysed
 * @param fromFormat1 whether it was stored in that format, whose work schema needs {@link
 *     Format1Upgrade}
 */
record CommitterState(
    String run,
    Manifest manifest,
    @Nullable String lastToken,
    List<Commit> pending,
    long patience,
    Map<String, Upkeep.Wear> wear,
    boolean fromFormat1) {
  static final String NAME = "committer";
  static final StoredJson<CommitterState> FORMAT =
      new StoredJson<>("The savepoint", CommitterState.class, List.of(CommitterState::toFormat2));

  static final String STALE =
      """
      The savepoint is older than the job's last commit, or belongs to another name or target.
      Start from a newer one, or with --from-target and no savepoint, which is also the way on if the database has lost commits.
      Or pass --allow-replay: rows may then step back for a while, and appends, rejects and exports repeat. The savepoint must then be older than any commit that was lost.""";

  private static void toFormat2(ObjectNode state) {
    state.put("fromFormat1", true);
    for (JsonNode commit : state.path("pending")) {
      for (JsonNode receipt : commit.path("receipts")) {
        if (receipt.get("tally") instanceof ObjectNode tally) {
          tally.putArray("sources");
        }
      }
    }
  }

  /**
   * How many of the pending commits the ledger has, given its latest token. Empty if the ledger has
   * gone past this state.
   */
  OptionalInt alreadyCommitted(@Nullable String latestToken) {
    if (Objects.equals(latestToken, lastToken)) {
      return OptionalInt.of(0);
    }
    return IntStream.range(0, pending.size())
        .filter(i -> pending.get(i).token().equals(latestToken))
        .map(i -> i + 1)
        .findFirst();
  }
}
