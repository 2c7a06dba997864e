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
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.SideStaging;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BiPredicate;

/** Stages and merges the rejects that a {@link RetryBatch} has chosen, in its transaction. */
record RetryWriter(Session session, Plan plan, SideStaging staging, BatchMarkers markers) {
  private static final String INTEGRITY_VIOLATION = "23000";

  /**
   * Writes all their parts that are not replaced, or else nothing. Gives the reason for each reject
   * that the database refuses.
   */
  Map<Instant, String> write(List<Retrial> candidates, BiPredicate<Retrial, Part> replaced)
      throws SQLException {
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
        } else if (!replaced.test(retrial, part)) {
          byKey
              .computeIfAbsent(
                  Map.entry(part.feed().name(), markers.key(part)), unused -> new ArrayList<>())
              .add(new Loading(retrial, part, markers.holding(retrial, part).orElseThrow()));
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

    Map<Instant, String> flaws = new HashMap<>();
    merge(rows)
        .forEach(
            (line, reason) ->
                sources.get(line).forEach(one -> flaws.put(one.reject().id(), reason)));
    if (flaws.isEmpty()) {
      remember(keys);
      new TableWrites(new WorkSchema(plan.job())).wrote(session, deletes);
    }
    return flaws;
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
    WorkSchema work = new WorkSchema(plan.job());
    if (!keys.isEmpty() && work.hasParked(session)) {
      session.update(
          "DELETE FROM %s WHERE cells IS NULL AND (table_name, _key) IN (SELECT unnest(?::text[]), unnest(?::text[]))"
              .formatted(new ParkedSql(work).table()),
          keys.stream().map(key -> key.feed.target().id()).toArray(String[]::new),
          keys.stream().map(key -> StagingSql.key(key.key())).toArray(String[]::new));
    }
  }
}
