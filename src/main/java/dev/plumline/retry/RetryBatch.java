package dev.plumline.retry;

import dev.plumline.change.Event;
import dev.plumline.change.LoadedRow;
import dev.plumline.change.Origin;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Session;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Merge;
import dev.plumline.merge.MergeLog;
import dev.plumline.merge.RejectBudget;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.retry.KeyMarker.TableKey;
import dev.plumline.retry.KeyRetry.Loading;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.SideStaging;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;

/**
 * Loads some rejects and removes them, in one transaction that holds the job's commit lock. So it
 * sees all that the job has written, and a retry that is killed has done all of it or none.
 */
final class RetryBatch {
  private static final String INTEGRITY_VIOLATION = "23000";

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
    Merge.lockAll(session, plan.server(), targets);
    // A reject loads whole or not at all, so each refusal means another try without it.
    while (!candidates.isEmpty() && !write(candidates)) {
      candidates.removeIf(one -> flaws.containsKey(one.reject().id()));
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
                    && marker(retrial, part)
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

  private Optional<KeyMarker> marker(Retrial retrial, Part part) {
    return part.target().merges()
        ? markers.of(retrial, part).filter(marker -> marker.holdsFor(part))
        : Optional.empty();
  }

  /** Whether newer records have deleted each row of a reject of one table. */
  private boolean isDeleted(Retrial retrial) {
    return !retrial.reject().table().isEmpty()
        && retrial.parts().stream()
            .allMatch(part -> marker(retrial, part).filter(KeyMarker::deleted).isPresent());
  }

  private boolean isReplaced(Retrial retrial, Part part) {
    Set<String> values = part.values().keySet();
    List<String> given =
        part.target().tableColumns().stream()
            .map(Column::name)
            .filter(column -> part.removes() || values.contains(column))
            .toList();
    return marker(retrial, part)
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

  /** Writes them all, or else nothing but the flaws of those that the database refuses. */
  private boolean write(List<Retrial> candidates) throws SQLException {
    // A row's line is its place here, with the rejects that it comes from.
    List<List<Retrial>> sources = new ArrayList<>();
    Map<Feed, List<Event>> rows = new LinkedHashMap<>();
    Map<Map.Entry<String, TableKey>, List<Loading>> byKey = new LinkedHashMap<>();
    for (Retrial retrial : candidates) {
      for (Part part : retrial.parts()) {
        if (!part.target().merges()) {
          Event.Change was = part.change();
          rows.computeIfAbsent(part.feed(), unused -> new ArrayList<>())
              .add(
                  new Event.Change(
                      0,
                      0,
                      was.delete(),
                      was.key(),
                      was.order(),
                      0,
                      new Origin("", sources.size()),
                      0,
                      was.cells(),
                      0));
          sources.add(List.of(retrial));
        } else if (!isReplaced(retrial, part)) {
          byKey
              .computeIfAbsent(
                  Map.entry(part.feed().name(), markers.key(part)), unused -> new ArrayList<>())
              .add(new Loading(retrial, part, marker(retrial, part).orElseThrow()));
        }
      }
    }
    List<KeyRetry> keys = new ArrayList<>();
    Map<String, Boolean> deletes = new HashMap<>();
    byKey.forEach(
        (ofFeed, loading) -> {
          TableKey key = ofFeed.getValue();
          KeyRetry retry = new KeyRetry(loading, markers.of(key));
          Event.Row row = retry.row(new Origin("", sources.size()));
          rows.computeIfAbsent(retry.feed, unused -> new ArrayList<>()).add(row);
          sources.add(loading.stream().map(Loading::retrial).toList());
          deletes.merge(key.table(), row.delete(), Boolean::logicalOr);
          keys.add(retry);
        });

    Map<Integer, String> refused = merge(rows);
    refused.forEach(
        (line, reason) -> sources.get(line).forEach(one -> flaws.put(one.reject().id(), reason)));
    if (refused.isEmpty()) {
      remember(keys);
      new TableWrites(work).wrote(session, deletes);
    }
    return refused.isEmpty();
  }

  /** Gives the reason, by its line, for each row that is refused. With any, nothing is written. */
  private Map<Integer, String> merge(Map<Feed, List<Event>> rows) throws SQLException {
    Map<Integer, String> refused = new HashMap<>();
    Map<Target, List<Staged>> round = new HashMap<>();
    try {
      for (var feed : rows.entrySet()) {
        staging
            .write(
                feed.getKey(),
                feed.getValue(),
                reject -> refused.put(Integer.valueOf(reject.origin()), reject.reason()))
            .ifPresent(
                staged ->
                    round
                        .computeIfAbsent(feed.getKey().target(), unused -> new ArrayList<>())
                        .add(staged));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException(e.getMessage());
    }
    Merge merge = new Merge(session, plan, RejectBudget.unlimited(), Merge.Waiting.NEVER, 0);
    MergeLog log =
        (target, lot) ->
            session.each(
                "SELECT _line, _reason FROM " + lot.select("_line, _reason") + " g",
                0,
                row -> refused.put(row.getInt(1), row.getString(2)));
    Optional<SQLException> undone =
        session.refusal(
            inside -> {
              merge.apply(List.of(round), log);
              if (!refused.isEmpty()) {
                throw new SQLException("Some of the rows were refused", INTEGRITY_VIOLATION);
              }
            });
    if (undone.isPresent() && refused.isEmpty()) {
      throw undone.get();
    }
    return refused;
  }

  private void remember(List<KeyRetry> keys) throws SQLException {
    Map<Long, LoadedRow> written = new LinkedHashMap<>();
    keys.forEach(key -> written.putAll(key.loaded()));
    markers.loaded(written);
    markers.update(keys.stream().flatMap(key -> key.others().stream()).toList());
    unpark(keys.stream().filter(KeyRetry::endsRefusal).toList());
  }

  /** Keeps the job from writing all that its state knows over rows that may have been edited. */
  private void unpark(List<KeyRetry> keys) throws SQLException {
    if (!keys.isEmpty() && work.hasTable(session, work.parked().name())) {
      session.update(
          "DELETE FROM %s WHERE cells IS NULL AND (table_name, _key) IN (SELECT unnest(?::text[]), unnest(?::text[]))"
              .formatted(new ParkedSql(work).table()),
          keys.stream().map(key -> key.feed.target().id()).toArray(String[]::new),
          keys.stream().map(key -> StagingSql.key(key.key())).toArray(String[]::new));
    }
  }
}
