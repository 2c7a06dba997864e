package dev.plumline.retry;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.TableWrites.Times;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.retry.KeyMarker.TableKey;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Plan;
import dev.plumline.source.kafka.KafkaInput;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Judges rejects by the writes that their markers have not seen: another job's, those of {@code
 * pre-sql}, and all for a reject that has no marker, as when its key was unreadable or has been
 * edited. Such a reject gets a marker only if it is certain that nothing newer has come.
 */
final class Adoption {
  private static final String WAY_ON =
      "; run sync, or write the row yourself and delete the reject";

  private final Session session;
  private final Plan plan;
  private final BatchMarkers markers;
  private final TableWrites writes;
  private final Instant preSqlAt;
  private final Map<String, History> histories = new HashMap<>();
  private final Set<TableKey> stored = new HashSet<>();
  private final Set<TableKey> withRecords = new HashSet<>();

  /** Why each that may not load must stay, by its id. */
  final Map<Instant, String> doubts = new HashMap<>();

  /** A table's last writes, as each method of {@link TableWrites} gives them. */
  private record History(Times noted, Times committed, Times begun, Times ofOtherJobs) {}

  Adoption(Session session, Plan plan, BatchMarkers markers) throws SQLException {
    this.session = session;
    this.plan = plan;
    this.markers = markers;
    writes = new TableWrites(new WorkSchema(plan.job()));
    preSqlAt = writes.lastPreSql(session);
  }

  /** Says whether any reject got a marker. */
  boolean adopt(List<Retrial> batch) throws SQLException {
    List<Retrial> sound = batch.stream().filter(retrial -> retrial.flaw() == null).toList();
    List<Part> unsure = new ArrayList<>();
    for (Retrial retrial : batch) {
      for (Part part : retrial.parts()) {
        readHistory(part.target().id());
        if (part.target().merges() && !retrial.isRow()) {
          withRecords.add(markers.key(part));
        }
        if (part.target().merges() && retrial.flaw() == null && !unseen(retrial, part).isEmpty()) {
          unsure.add(part);
        }
      }
    }
    stored.addAll(markers.stored(unsure));

    List<Map.Entry<Retrial, Part>> adopted = new ArrayList<>();
    for (Retrial retrial : sound) {
      retrial.parts().stream()
          .flatMap(part -> doubt(retrial, part).stream())
          .findFirst()
          .ifPresentOrElse(
              why -> doubts.put(retrial.reject().id(), why + WAY_ON),
              () ->
                  retrial.parts().stream()
                      .filter(part -> part.target().merges() && !isMarked(retrial, part))
                      .forEach(part -> adopted.add(Map.entry(retrial, part))));
    }
    if (!adopted.isEmpty()) {
      markers.adopt(adopted);
    }
    return !adopted.isEmpty();
  }

  private void readHistory(String table) throws SQLException {
    if (!histories.containsKey(table)) {
      histories.put(
          table,
          new History(
              writes.noted(session, table),
              writes.committed(session, table, false),
              writes.committed(session, table, true),
              writes.ofOtherJobs(session, table)));
    }
  }

  private History history(Part part) {
    return requireNonNull(histories.get(part.target().id()));
  }

  private boolean isMarked(Retrial retrial, Part part) {
    return markers.of(retrial, part).filter(marker -> marker.holdsFor(part)).isPresent();
  }

  /**
   * Writes that may be newer than a reject.
   *
   * @param whose the start of a reason
   * @param overwrites whether the reject would be written over them
   */
  private record Unseen(String whose, boolean overwrites, boolean deletes) {}

  private List<Unseen> unseen(Retrial retrial, Part part) {
    History history = history(part);
    StoredReject reject = retrial.reject();
    TableSpec entry = part.feed().spec();
    boolean marked = markers.of(retrial, part).isPresent();
    // Under order-by, what came before a record may be newer too.
    boolean anyTime = !plan.bounded() && !entry.orderBy().isEmpty() && !retrial.isRow();

    Times own = marked ? Times.NEVER : history.noted();
    if (!reject.noted() || (anyTime && !marked)) {
      // A refused row is the only one of its key in its commit.
      Times ledger = retrial.isRow() ? history.begun() : history.committed();
      own = own.and(takesDeletes(entry) ? ledger : new Times(ledger.any(), Instant.EPOCH));
    }
    List<Unseen> unseen = new ArrayList<>();
    Instant since = anyTime ? Instant.EPOCH : reject.id();
    if (own.any().isAfter(since)) {
      unseen.add(
          new Unseen(
              reject.noted()
                  ? "its key was not known when it was rejected, and a newer record"
                  : "what became of its key was not kept, and a newer record",
              true,
              entry.onDelete().soft() || own.deletes().isAfter(since)));
    }
    Times others = history.ofOtherJobs();
    if (others.any().isAfter(reject.id())) {
      // Under any other rule, the merge keeps what is newer in a stored row.
      boolean overwrites = entry.storedRows() == TableSpec.StoredRows.OVERWRITE;
      unseen.add(new Unseen("another job", overwrites, others.deletes().isAfter(reject.id())));
    }
    return unseen;
  }

  private boolean takesDeletes(TableSpec entry) {
    SourceSpec source = plan.job().source();
    return source.cdc() || source.input() instanceof KafkaInput || !entry.deleteWhen().isEmpty();
  }

  private Optional<String> doubt(Retrial retrial, Part part) {
    if (preSqlAt.isAfter(retrial.reject().id())) {
      return Optional.of("a later run began with pre-sql, and may have loaded its table anew");
    }
    if (!part.target().merges()) {
      // Without a key, changes may come in any order, unless some were made good otherwise.
      return part.target().keyless()
              && history(part).noted().deletes().isAfter(retrial.reject().id())
          ? Optional.of("a sync has written to its table since")
          : Optional.empty();
    }
    TableKey key = markers.key(part);
    Optional<KeyMarker> own = markers.of(retrial, part);
    if (own.isPresent() && !own.get().holdsFor(part) && !own.get().isBelow(part)) {
      return Optional.of(
          "its order was not known when it was rejected, and its key has another record that may be newer");
    }
    if (own.isEmpty()
        && retrial.isRow()
        && (withRecords.contains(key)
            || markers.of(key).stream().anyMatch(other -> other.row() != null))) {
      return Optional.of("another reject of its key may be older or newer");
    }
    boolean held =
        stored.contains(key)
            || (own.isEmpty() && markers.of(key).stream().anyMatch(other -> other.row() == null));
    return unseen(retrial, part).stream()
        .filter(some -> held ? some.overwrites() : some.deletes())
        .findFirst()
        .map(some -> some.whose() + " may have " + (held ? "written" : "deleted") + " its row");
  }
}
