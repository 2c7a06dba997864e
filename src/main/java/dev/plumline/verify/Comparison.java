package dev.plumline.verify;

import static java.util.Objects.requireNonNull;

import dev.plumline.db.Activity;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.Liveness;
import dev.plumline.ledger.TableCounts;
import dev.plumline.schema.Column;
import dev.plumline.verify.Finding.Differences;
import dev.plumline.verify.Finding.Verdict;
import dev.plumline.verify.Mirror.Part;
import dev.plumline.verify.Mirror.Source;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One table on its way through {@code verify} or {@code sync}. If it fails, the others go on. */
final class Comparison {
  /** More suspects than this are found sooner by reading the whole table again. */
  private static final long MOST_LOOKED_UP = 50_000;

  final Mirror mirror;
  final Suspects suspects;
  private final Session session;
  private final Copier copier;
  private final Activity activity;
  private final List<String> notes;
  private @Nullable Finding outcome;
  private DiffSql.@Nullable Scope scope;
  private long rows;
  private Instant readAt = Instant.EPOCH;

  /** Something that is done to it. */
  interface Step {
    void run() throws SQLException, InterruptedException;
  }

  Comparison(Session session, Copier copier, Activity activity, Mirror mirror) {
    this.session = session;
    this.copier = copier;
    this.activity = activity;
    this.mirror = mirror;
    suspects = new Suspects(session, mirror);
    notes = new ArrayList<>(mirror.notes());
  }

  /** Runs a step, unless the outcome is known. Only a lost or busy target ends the command. */
  void attempt(Step step) throws SQLException, InterruptedException {
    try {
      if (outcome == null) {
        step.run();
      }
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING && !Fault.lockBusy(e)) {
        throw e;
      }
      outcome = Finding.of(mirror.id(), Verdict.FAILED, mirror.sourceNames(), Fault.describe(e));
    }
  }

  /** Compares all rows. A table that is equal is then done with. */
  void lookAtAll(boolean withValues) throws SQLException {
    rows = copy(null, false);
    Optional<String> repeated = repeatedKey();
    if (repeated.isPresent()) {
      outcome = Finding.of(mirror.id(), Verdict.UNJUDGED, mirror.sourceNames(), repeated.get());
    } else {
      activity.doing("Comparing " + mirror.id());
      if (suspects.find(withValues) == 0) {
        finish(TableCounts.NONE, 0);
      }
    }
    copier.drop(mirror);
  }

  /** Reads all of upstream's rows, only to hear of the values that do not fit. */
  void readThrough() throws SQLException, InterruptedException {
    attempt(() -> copy(null, false));
    copier.drop(mirror);
  }

  private long copy(@Nullable List<List<String>> keys, boolean stamped) throws SQLException {
    if (keys == null) {
      readAt = Liveness.clock(session);
    }
    String doing = "Reading upstream for " + mirror.id();
    activity.doing(doing);
    return copier.copy(
        mirror,
        new Copier.Reading(keys, stamped, Instant.MAX),
        read -> activity.doing(doing, read));
  }

  /** Says so if upstream has a key twice, since only the stream knows which row should win. */
  private Optional<String> repeatedKey() throws SQLException {
    for (Part part : mirror.parts()) {
      if (!mirror.keyless() && (part.sources().size() > 1 || !hasOwnKey(part.sources().get(0)))) {
        Optional<String> key =
            session.first(
                "SELECT ROW(%s)::text FROM %s WHERE ROW(%1$s) IS NOT NULL GROUP BY %1$s HAVING count(*) > 1 LIMIT 1"
                    .formatted(mirror.cells(mirror.identity()), mirror.copy(part)),
                row -> row.getString(1));
        if (key.isPresent()) {
          return Optional.of(
              "several rows of %s have the key %s; choose a key that tells them apart, or narrow from"
                  .formatted(
                      String.join(", ", part.sources().stream().map(Source::name).toList()),
                      key.get()));
        }
      }
    }
    return Optional.empty();
  }

  private boolean hasOwnKey(Source source) {
    List<Column> key = mirror.target().keyColumns();
    List<String> own = source.table().shape().key();
    return !own.isEmpty()
        && key.stream()
            .filter(column -> source.decoder().typeOf(column) != null)
            .map(
                column ->
                    source.table().shape().fields().get(source.decoder().fieldOf(column)).name())
            .toList()
            .containsAll(own);
  }

  /** Whether any suspect may be only in flight. */
  boolean doubtful() throws SQLException {
    return outcome == null && suspects.count(Suspects.OPEN) > 0;
  }

  /** Reads the rows of those suspects from upstream. */
  void readAgain() throws SQLException {
    Suspects.Picked picked =
        mirror.keyless() || suspects.count(Suspects.OPEN) > MOST_LOOKED_UP
            ? null
            : suspects.pick(Suspects.OPEN, MOST_LOOKED_UP);
    scope = picked == null ? null : picked.scope();
    copy(picked == null ? null : suspects.keys(picked), true);
  }

  /** Holds what was read again against the table as it is now. */
  void lookAgain() throws SQLException {
    activity.doing("Comparing " + mirror.id() + " again");
    suspects.lookAgain(scope);
    copier.drop(mirror);
  }

  /** How many rows upstream had. */
  long rows() {
    return rows;
  }

  /** The target's time just before all of upstream's rows were last read. */
  Instant readAt() {
    return readAt;
  }

  void note(String sentence) {
    notes.add(sentence);
  }

  /** Settles the outcome, with what was mended and the number of rows that still differ. */
  void finish(TableCounts mended, long left) throws SQLException {
    Differences found = suspects.differences();
    if (isUndecided(found)) {
      note(
          "it has no key, so the rows in flight may also be too few or too many; look again when upstream has stopped writing them");
    }
    Verdict verdict =
        left > 0 || mirror.lacksColumns()
            ? Verdict.DIFFERS
            : mended.written() > 0 ? Verdict.MENDED : Verdict.EQUAL;
    outcome =
        new Finding(mirror.id(), verdict, mirror.sourceNames(), rows, found, mended, left, notes);
    suspects.drop();
  }

  /** The stream mends a keyed row as it writes it, but only adds to a keyless row's count. */
  private boolean isUndecided(Differences found) {
    return mirror.keyless() && found.changing() > 0;
  }

  /** Whether the outcome is known, and is that no row differs. */
  boolean isEqual() {
    return outcome != null
        && !isUndecided(outcome.differences())
        && (outcome.verdict() == Verdict.EQUAL || outcome.verdict() == Verdict.MENDED);
  }

  Finding finding() {
    return requireNonNull(outcome);
  }
}
