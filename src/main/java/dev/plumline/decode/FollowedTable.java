package dev.plumline.decode;

import dev.plumline.config.TableSpec;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.SourceTable;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table as a decoder follows it. Its shape is looked at again for the first record after each
 * checkpoint, and whenever a record suggests that it has changed. Under {@code evolve}, it is made
 * to fit each row before that is decoded.
 */
final class FollowedTable {
  private static final int MOST_FIELDS_ASKED = 2000;
  private static final int LOOKS_FOR_REJECTS = 10;

  DecodeCounts counts;

  private final FollowedTables all;

  /** The hashes of the unknown fields that have had their look. */
  private final Set<Integer> asked = new HashSet<>();

  /** The names of its first two source tables. */
  private final Set<String> sources = new HashSet<>();

  private Destination destination;
  private @Nullable Fitter fitter;
  private @Nullable Feed feed;
  private @Nullable TableDecoder decoder;
  private @Nullable String unusable;
  private long lookedIn = -1;
  private int looksLeft;

  /** Whether the last look was for a row that could not have told the table's key. */
  private boolean lookedBlind;

  /** The decoder's own number for the table, once it has announced a shape. */
  private int number = -1;

  FollowedTable(Destination destination, @Nullable Feed known, FollowedTables all) {
    this.all = all;
    feed = known;
    turnTo(destination);
  }

  private void turnTo(Destination to) {
    destination = to;
    counts = new DecodeCounts(id(), to.entry());
    fitter = all.shapes.fitter(to, this::warn);
  }

  String id() {
    return feed != null ? feed.id() : destination.table().id();
  }

  /** That of its feed. */
  String name() {
    return id() + entry().share().suffix();
  }

  TableSpec entry() {
    return destination.entry();
  }

  /** The names that fields without names take, in a table that is yet to be made. */
  List<String> positions() {
    return entry().columns().stream()
        .filter(
            name ->
                !entry().fieldOf(name).startsWith("$")
                    && !entry().set().containsKey(name)
                    && !name.equals(entry().markColumn()))
        .map(entry()::fieldOf)
        .toList();
  }

  /** Has its counts go into tallies even while it is missing, and says whether there was room. */
  boolean keepCounts() {
    return all.keepCounts(this);
  }

  void warn(String sentence) {
    keepCounts();
    counts.warn(sentence, text -> text);
  }

  /** Notes a source table whose records come here. */
  void hearFrom(SourceTable source) {
    if (source.table() != null && sources.size() < 2) {
      sources.add(source.shown());
    }
  }

  /** Whether other source tables than this one are known to go to it, to any reader of any run. */
  boolean isSharedBy(SourceTable source) {
    return sources.size() > 1
        || (source.table() != null
            && all.shapes.otherSources(id(), source).stream()
                .anyMatch(other -> source.mayShare(entry().from(), other)));
  }

  /** Whether the target has the table, and no record has yet told its key. */
  boolean awaitsKey() {
    return lookedBlind && decoder == null && number < 0 && destination.exists();
  }

  /** Null if the table has to be looked at first, or cannot take a record. */
  @Nullable TableDecoder ready() {
    return lookedIn == all.interval() && unusable == null ? decoder : null;
  }

  /** Null while the target lacks the table, and this row does not make it. */
  @Nullable TableDecoder decoder(Sample row) throws BadRecordException {
    if (lookedIn != all.interval()) {
      // The fitter sees for itself whether a table that was just found missing has come.
      boolean missing =
          lookedIn < 0 && !destination.exists() && entry().creates() && fitter != null;
      lookedIn = all.interval();
      looksLeft = LOOKS_FOR_REJECTS;
      if (fitter != null) {
        fitter.nextInterval();
      }
      if (!missing) {
        look(row);
      }
    } else if (unusable != null) {
      changedForReject(row);
    } else if (lookedBlind && row.showsKey()) {
      look(row);
    }
    while (decoder == null && unusable == null && entry().creates() && step(row, List.of())) {
      look(row);
    }
    if (unusable != null) {
      throw new BadRecordException(unusable);
    }
    return decoder;
  }

  /** The same for a record that has already come to it. */
  TableDecoder present() throws BadRecordException {
    if (unusable != null || decoder == null) {
      throw new BadRecordException(unusable != null ? unusable : "the table is gone");
    }
    return decoder;
  }

  /** Has the table hold the row, as far as its entry allows, and says whether it has changed. */
  boolean changedToFit(Sample row, List<Fitter.Misfit> misfits) throws BadRecordException {
    while (step(row, misfits)) {
      if (look(row)) {
        // It may be gone, and is then made again.
        decoder(row);
        return true;
      }
    }
    return false;
  }

  private boolean step(Sample row, List<Fitter.Misfit> misfits) throws BadRecordException {
    return fitter != null && fitter.fit(row, misfits);
  }

  /** Whether the table has changed, as fields that had no column may mean. */
  boolean changedFor(Sample row, List<String> unknown) {
    boolean anyNew = false;
    for (int i = 0; i < unknown.size() && asked.size() < MOST_FIELDS_ASKED; i++) {
      anyNew |= asked.add(unknown.get(i).hashCode());
    }
    return anyNew && look(row);
  }

  /** Whether the table has changed, as a record that does not fit it may mean. */
  boolean changedForReject(Sample row) {
    if (looksLeft == 0) {
      return false;
    }
    looksLeft--;
    return look(row);
  }

  private boolean look(Sample row) {
    TableDecoder before = decoder;
    lookedBlind = !row.showsKey();
    try {
      Feed known = feed == null || feed.awaitsSource() ? null : feed;
      Optional<Feed> now = known == null ? Optional.empty() : all.shapes.current(known);
      if (now.isEmpty() && (known == null || entry().creates())) {
        now = open(row);
      }
      unusable = null;
      now.ifPresentOrElse(this::adopt, this::lose);
    } catch (BadRecordException e) {
      unusable = e.reason();
      all.keep(this);
      counts.warn(unusable, reason -> "its records are rejects, since " + reason);
    }
    if (feed != null) {
      SourceKey.doubt(feed, row).ifPresent(this::warn);
    }
    return decoder != before;
  }

  /** A name that was free may since have gone to a source table with another spelling. */
  private Optional<Feed> open(Sample row) throws BadRecordException {
    Optional<Feed> opened = all.shapes.open(destination, row);
    Optional<Destination> other = opened.flatMap(its -> all.elsewhere(destination, its));
    if (other.isEmpty()) {
      return opened;
    }
    all.release(this);
    lose();
    number = -1;
    sources.clear();
    turnTo(other.get());
    return open(row);
  }

  @SuppressWarnings("ReferenceEquality")
  private void adopt(Feed now) {
    if (now == feed && decoder != null) {
      return;
    }
    feed = now;
    SourceTable first = now.source();
    if (first != null && destination.source().mayShare(entry().from(), first.name())) {
      hearFrom(first);
    }
    all.keep(this);
    int planned = all.plannedNumber(now);
    if (planned < 0) {
      number = all.announce(number, now);
    }
    decoder = all.decoder(now, planned < 0 ? number : planned, counts);
    if (fitter != null) {
      fitter.reshaped();
    }
  }

  private void lose() {
    if (feed != null) {
      all.forget(feed);
      if (fitter != null) {
        fitter.reshaped();
      }
    }
    feed = null;
    decoder = null;
  }
}
