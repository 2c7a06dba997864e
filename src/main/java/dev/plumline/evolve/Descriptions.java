package dev.plumline.evolve;

import dev.plumline.decode.Sample;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The descriptions of the source tables that feed one table, and which of them it is known to fit.
 * Upstream is asked again when a message has a new description, when a row belies its last answer,
 * and after each checkpoint if messages have none.
 */
@SuppressWarnings("ReferenceEquality")
final class Descriptions {
  private static final int MOST_SOURCES = 4096;
  private static final int MOST_MESSAGES = 64;
  private static final int RENEWALS_AN_INTERVAL = 10;

  private static final class Source {
    final SourceTable name;
    final Set<@Nullable SourceShape> settled = Collections.newSetFromMap(new IdentityHashMap<>());
    @Nullable SourceShape upstream;

    /** The interval and the message's description with which upstream was last asked. */
    long askedIn = -1;

    @Nullable SourceShape askedWith;

    Source(SourceTable name) {
      this.name = name;
    }
  }

  private final Evolver evolver;
  private final boolean hasUpstream;
  private final Map<SourceTable, Source> sources = new HashMap<>();
  private @Nullable Source last;
  private long interval;
  private int renewalsLeft = RENEWALS_AN_INTERVAL;
  private @Nullable Object renewedFor;

  Descriptions(Evolver evolver) {
    this.evolver = evolver;
    hasUpstream = evolver.plan.job().upstream() != null;
  }

  /** Whether the table is known to fit all that describes the row. */
  boolean isSettled(Sample row) throws BadRecordException {
    Source source = sourceOf(row);
    SourceShape message = row.description();
    if (hasUpstream) {
      boolean stale =
          message == null
              ? source.askedIn != interval
              : message != source.askedWith && !source.settled.contains(message);
      if (stale) {
        ask(source, row);
      }
    }
    return source.settled.contains(message);
  }

  void settle(Sample row) throws BadRecordException {
    Set<@Nullable SourceShape> settled = sourceOf(row).settled;
    if (settled.size() == MOST_MESSAGES) {
      settled.clear();
    }
    settled.add(row.description());
  }

  void unsettle() {
    sources.values().forEach(source -> source.settled.clear());
  }

  /** Upstream's, as of the last {@link #isSettled} or {@link #renew}. */
  @Nullable SourceShape upstream(Sample row) {
    return sourceOf(row).upstream;
  }

  /** Asks upstream again, unless that has been done too often, and says if it has news. */
  boolean renew(Sample row) throws BadRecordException {
    if (!hasUpstream || renewalsLeft == 0 || renewedFor == row.origin()) {
      return false;
    }
    boolean news = ask(sourceOf(row), row);
    renewalsLeft -= news ? 0 : 1;
    return news;
  }

  void nextInterval() {
    interval++;
    renewalsLeft = RENEWALS_AN_INTERVAL;
  }

  private boolean ask(Source source, Sample row) throws BadRecordException {
    SourceShape before = source.upstream;
    source.upstream = evolver.describe(source.name);
    source.askedIn = interval;
    source.askedWith = row.description();
    renewedFor = row.origin();
    boolean news = !Objects.equals(before, source.upstream);
    if (news) {
      source.settled.clear();
    }
    return news;
  }

  private Source sourceOf(Sample row) {
    Source source = last;
    if (source == null || !source.name.equals(row.source())) {
      if (sources.size() == MOST_SOURCES) {
        sources.clear();
      }
      source = sources.computeIfAbsent(row.source(), Source::new);
      last = source;
    }
    return source;
  }
}
