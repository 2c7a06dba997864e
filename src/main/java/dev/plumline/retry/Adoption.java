package dev.plumline.retry;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event.Change;
import dev.plumline.db.Session;
import dev.plumline.ledger.RejectNotes;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.retry.KeyMarker.Key;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Judges the rejects whose key or order was unreadable when they came, or has been edited. Nothing
 * was noted of their rows, so one gets a marker only if it is certain that nothing newer has come.
 */
final class Adoption {
  private static final String UNKNOWN_KEY = "its key was not known when it was rejected, and ";
  private static final String WAY_ON =
      "; run sync, or write the row yourself and delete the reject";

  private final Session session;
  private final Plan plan;
  private final BatchMarkers markers;
  private final RejectNotes notes;
  private final Map<String, RejectNotes.Writes> writes = new HashMap<>();
  private final Set<String> everDeleted = new HashSet<>();
  private final Set<Key> stored = new HashSet<>();

  /** Why each that gets none must stay, by its id. */
  final Map<Instant, String> doubts = new HashMap<>();

  Adoption(Session session, Plan plan, BatchMarkers markers) {
    this.session = session;
    this.plan = plan;
    this.markers = markers;
    notes = new RejectNotes(new WorkSchema(plan.job()));
  }

  /** Says whether any reject got a marker. */
  boolean adopt(List<Retrial> batch) throws SQLException {
    List<Retrial> sound = batch.stream().filter(retrial -> retrial.flaw() == null).toList();
    List<Part> all = sound.stream().flatMap(retrial -> unmarked(retrial).stream()).toList();
    for (Part part : all) {
      String table = part.target().id();
      if (!writes.containsKey(table)) {
        writes.put(table, notes.writes(session, table));
        if (notes.everDeleted(session, table)) {
          everDeleted.add(table);
        }
      }
    }
    stored.addAll(markers.stored(all));

    List<Map.Entry<Retrial, Part>> adopted = new ArrayList<>();
    for (Retrial retrial : sound) {
      List<Part> parts = unmarked(retrial);
      Optional<String> doubt =
          parts.stream()
              .flatMap(part -> Optional.ofNullable(doubt(retrial, part)).stream())
              .findFirst();
      doubt.ifPresentOrElse(
          why -> doubts.put(retrial.reject().id(), why + WAY_ON),
          () ->
              parts.stream()
                  .filter(part -> part.target().merges())
                  .forEach(part -> adopted.add(Map.entry(retrial, part))));
    }
    if (!adopted.isEmpty()) {
      markers.adopt(adopted);
    }
    return !adopted.isEmpty();
  }

  private List<Part> unmarked(Retrial retrial) {
    return retrial.parts().stream()
        .filter(
            part ->
                part.target().keyless()
                    || (part.target().merges()
                        && markers
                            .of(retrial, part)
                            .filter(marker -> marker.holdsFor(part))
                            .isEmpty()))
        .toList();
  }

  private @Nullable String doubt(Retrial retrial, Part part) {
    String table = part.target().id();
    RejectNotes.Writes last = requireNonNull(writes.get(table));
    if (part.target().keyless()) {
      // Its changes may come in any order, unless it has been written anew.
      return last.deletes().isAfter(retrial.reject().id())
          ? "its table has been truncated or synced since"
          : null;
    }
    Optional<KeyMarker> own = markers.of(retrial, part);
    if (own.isPresent()) {
      byte[] latest = own.get().latest();
      byte[] order = part.change().order();
      return latest == null
              || (order[0] != Change.SNAPSHOT && Arrays.compareUnsigned(order, latest) > 0)
          ? null
          : "its order was not known when it was rejected, and its key has another record that may be newer";
    }
    // Under order-by, what came before it may be newer too.
    boolean anyTime = !plan.bounded() && !part.feed().spec().orderBy().isEmpty();
    Instant since = anyTime ? Instant.EPOCH : retrial.reject().id();
    Key key = markers.key(part);
    if (last.deletes().isAfter(since) || (anyTime && everDeleted.contains(table))) {
      return UNKNOWN_KEY + "a newer record may have deleted its row";
    }
    boolean held =
        stored.contains(key) || markers.of(key).stream().anyMatch(other -> other.row() == null);
    return held && (anyTime || last.any().isAfter(since))
        ? UNKNOWN_KEY + "a newer record may have written its row"
        : null;
  }
}
