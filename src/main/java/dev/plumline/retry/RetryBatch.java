package dev.plumline.retry;

import dev.plumline.db.Session;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.TableLocks;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.SideStaging;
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
 * Loads some rejects and removes them, in one transaction that holds the job's commit lock. So it
 * sees all that the job has written, and a retry that is killed has done all of it or none.
 */
final class RetryBatch {
  private static final String LATE_DELETE =
      "it deletes a row of which newer records have since written a part; run sync, or mend the row yourself and delete the reject";

  private final Session session;
  private final Plan plan;
  private final WorkSchema work;
  private final SideStaging staging;
  private final List<Retrial> batch;
  private final Map<Instant, String> doubts;
  private final Map<String, Instant> writtenAnew;
  private final BatchMarkers markers;

  // What has become of each reject. One that stays has its reason in one of the two maps.
  final Set<Instant> loaded = new HashSet<>();
  final Set<Instant> replaced = new HashSet<>();
  private final Map<Instant, String> flaws = new HashMap<>();

  /** Takes the lock, and gives a marker to each reject that lacks one and may have it. */
  RetryBatch(Session session, Plan plan, SideStaging staging, List<Retrial> read)
      throws SQLException {
    this.session = session;
    this.plan = plan;
    this.staging = staging;
    work = new WorkSchema(plan.job());
    session.lock(work.commitLock());
    Set<Instant> present =
        new RejectList(work).present(session, read.stream().map(one -> one.reject().id()).toList());
    batch = read.stream().filter(one -> present.contains(one.reject().id())).toList();
    writtenAnew = new TableWrites(work).replaced(session);
    BatchMarkers found = new BatchMarkers(session, plan, batch);
    Adoption adoption = new Adoption(session, plan, found);
    markers = adoption.adopt(batch) ? new BatchMarkers(session, plan, batch) : found;
    doubts = adoption.doubts;
  }

  /** Why a reject stays, if it does. */
  Optional<String> whyLeft(Instant id) {
    return Optional.ofNullable(flaws.getOrDefault(id, doubts.get(id)));
  }

  RetryBatch load() throws SQLException {
    List<Retrial> candidates = new ArrayList<>(batch.stream().filter(this::isToLoad).toList());
    List<Target> targets =
        candidates.stream().flatMap(one -> one.parts().stream()).map(Part::target).toList();
    TableLocks.lockAll(session, plan.server(), targets);
    // A reject loads whole or not at all, so each refusal means another try without it.
    RetryWriter writer = new RetryWriter(session, plan, staging, markers);
    while (!candidates.isEmpty()) {
      Map<Instant, String> refused = writer.write(candidates, this::isReplaced);
      if (refused.isEmpty()) {
        break;
      }
      flaws.putAll(refused);
      candidates.removeIf(one -> refused.containsKey(one.reject().id()));
    }
    candidates.forEach(one -> loaded.add(one.reject().id()));

    Map<Instant, String> reasons = new HashMap<>();
    for (Retrial one : batch) {
      String flaw = flaws.get(one.reject().id());
      // Without a note, its reason is what tells a row from a record.
      boolean keepsReason = one.ownFlaw() || !one.reject().noted();
      if (flaw != null && !keepsReason && !flaw.equals(one.reject().reason())) {
        reasons.put(one.reject().id(), plan.server().storable(flaw));
      }
    }
    Set<Instant> gone = new HashSet<>(loaded);
    gone.addAll(replaced);
    RejectList list = new RejectList(work);
    list.remove(session, gone);
    list.explain(session, reasons);
    return this;
  }

  /** Judges a reject by its markers. */
  private boolean isToLoad(Retrial retrial) {
    Instant id = retrial.reject().id();
    List<Part> open = retrial.parts().stream().filter(part -> !isReplaced(retrial, part)).toList();
    boolean overtaken =
        open.isEmpty() && !retrial.parts().isEmpty() && (retrial.complete() || isDeleted(retrial));
    if (overtaken || isWrittenAnew(retrial.reject())) {
      doubts.remove(id);
      replaced.add(id);
    } else if (doubts.containsKey(id)) {
      return false;
    } else if (retrial.flaw() != null) {
      flaws.put(id, retrial.flaw());
    } else if (open.stream()
        .anyMatch(
            part ->
                part.removes()
                    && markers
                        .holding(retrial, part)
                        .filter(own -> !own.overtaken().isEmpty())
                        .isPresent())) {
      doubts.put(id, LATE_DELETE);
    } else {
      return true;
    }
    return false;
  }

  private boolean isWrittenAnew(StoredReject reject) {
    return reject.id().isBefore(writtenAnew.getOrDefault(reject.table(), Instant.EPOCH))
        && !UnnotedRejects.ofExport(reject);
  }

  /** Whether newer records have deleted each row of a reject of one table. */
  private boolean isDeleted(Retrial retrial) {
    return !retrial.reject().table().isEmpty()
        && retrial.parts().stream()
            .allMatch(
                part -> markers.holding(retrial, part).filter(KeyMarker::deleted).isPresent());
  }

  private boolean isReplaced(Retrial retrial, Part part) {
    Set<String> values = part.values().keySet();
    List<String> given =
        part.target().tableColumns().stream()
            .map(Column::name)
            .filter(column -> part.removes() || values.contains(column))
            .toList();
    return markers
        .holding(retrial, part)
        .filter(
            marker ->
                marker.deleted()
                    || marker.overtaken().containsAll(given)
                    || isUnmarked(part, marker))
        .isPresent();
  }

  /**
   * Whether it is a mark that a newer record of its entry has followed. That record gave no mark
   * column if the table had none then.
   */
  private static boolean isUnmarked(Part part, KeyMarker marker) {
    Target target = part.target();
    boolean shared = target.rules().share().withOthers();
    return part.change().delete()
        && target.rules().mark() != null
        && target.tableColumns().stream()
            .map(Column::name)
            .filter(column -> !(shared && target.keyNames().contains(column)))
            .anyMatch(marker.overtaken()::contains);
  }
}
