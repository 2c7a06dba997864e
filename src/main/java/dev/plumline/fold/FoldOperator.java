package dev.plumline.fold;

import dev.plumline.change.Event;
import dev.plumline.change.Event.Change;
import dev.plumline.change.LoadedRow;
import dev.plumline.change.NamedCells;
import dev.plumline.change.Origin;
import dev.plumline.flink.KeyedStates;
import dev.plumline.flink.Tasks;
import dev.plumline.fold.Layouts.StoredColumn;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * Folds the changes of merged tables, and passes all other events on.
 *
 * <p>Each key that changed is sent on exactly once, just before the next checkpoint or at the end
 * of input. Until then its row is held on the heap, or in keyed state when the heap's share is used
 * up. So a key costs at most one read and one write of state per checkpoint, and the merge needs no
 * sort.
 */
public final class FoldOperator extends AbstractStreamOperator<Event>
    implements OneInputStreamOperator<Event, Event>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  /** Heap that is left to everything else, before the fold takes its share of the rest. */
  private static final long RESERVED_BYTES = 256L << 20;

  private static final long LEAST_BYTES = 8L << 20;
  private static final byte[] NO_KEY = {};

  private final Plan plan;
  private final @Nullable Long fixedBudget;

  private transient long budget;
  private transient Fold fold;
  private transient HeldRows held;
  private transient RecentRows recent;
  private transient StoredRows stored;
  private transient MarkedKeys marked;
  private transient Revisions revisions;
  private transient Layouts layouts;
  private transient Truncations truncations;
  private transient Floors floors;
  private transient Versions versions;
  private transient KeyChanges keyChanges;
  private transient OrderWarnings warnings;
  private transient Lanes lanes;
  private transient Map<String, Long> dropped;

  private transient boolean restored;
  private transient boolean sentBefore;

  private transient Bytes next;
  private transient UnionState union;

  public FoldOperator(Plan plan) {
    this(plan, null);
  }

  /** A fold that holds this many bytes on the heap, whatever the heap's size. */
  public FoldOperator(Plan plan, @Nullable Long fixedBudget) {
    this.plan = plan;
    this.fixedBudget = fixedBudget;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    union = new UnionState(context.getOperatorStateStore());
    layouts = union.layouts(plan);
    floors = union.floors(plan);
    versions = new Versions(union.arrivals());
    restored = context.isRestored();
  }

  @Override
  public void open() throws Exception {
    budget = fixedBudget != null ? fixedBudget : heapShare();
    fold = new Fold(0);
    lanes = new Lanes(plan, this::takeShape);
    dropped = new HashMap<>();
    held = new HeldRows();
    recent = new RecentRows(budget, !restored, StoredRows.ttl(plan), Tasks.clock(this));
    stored = new StoredRows(plan, layouts, lanes, fold, new KeyedStates<>(this), recent);
    revisions = new Revisions(plan, fold, union.sequence(), this::emit);
    truncations = new Truncations(floors, fold, versions, stored);
    marked = new MarkedKeys(new KeyedStates<>(this), fold, this::emit);
    keyChanges = new KeyChanges(versions, this::doubt);
    boolean parallel = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks() > 1;
    warnings = new OrderWarnings(plan, parallel, this::emit);
    next = new Bytes();
  }

  /** Takes a lane to its first shape, or the rows that it holds to a later one. */
  @SuppressWarnings("ReferenceEquality")
  private void takeShape(Lane lane, Feed feed) throws Exception {
    fold.fit(feed.target().columns().size());
    if (lane.feed != feed) {
      revisions.closeWindow();
      recent.clear();
      reshape(lane, new Reshaping(StoredColumn.of(lane.feed), feed));
    } else if (feed.revision() > 0 && lanes.hasSibling(lane)) {
      warnings.rekeyed(lane);
    }
    if (lane.merges) {
      layouts.keepOnly(feed);
    }
    if (feed.revision() > 0) {
      emit(new Event.Reshaped(lane.number, feed));
    }
  }

  private void reshape(Lane lane, Reshaping reshaping) throws Exception {
    if (!reshaping.identity()) {
      held.slots()
          .filter(slot -> held.table(slot) == lane.number)
          .forEach(slot -> held.set(slot, reshaping.of(held.get(slot))));
      stored.reshapeSpilled(lane, reshaping);
      countDropped(lane, reshaping);
    }
  }

  private void countDropped(Lane lane, Reshaping reshaping) {
    long values = reshaping.takeDropped();
    if (values > 0) {
      dropped.merge(lane.feed.id(), values, Long::sum);
    }
  }

  private long heapShare() {
    var settings = getRuntimeContext().getTaskManagerRuntimeInfo().getConfiguration();
    int slots = settings.get(TaskManagerOptions.NUM_TASK_SLOTS);
    return Math.max(
        LEAST_BYTES, (Runtime.getRuntime().maxMemory() - RESERVED_BYTES) * 3 / 5 / slots);
  }

  /** Few records touch keyed state, so the key is set only for those that do. */
  @Override
  public boolean hasKeyContext1() {
    return false;
  }

  @Override
  public void processElement(StreamRecord<Event> element) throws Exception {
    Event event =
        element.getValue() instanceof Event.Addressed to ? to.event() : element.getValue();
    if (event instanceof Change change) {
      take(change, element);
    } else if (event instanceof Event.Truncate truncate) {
      Lane lane = lanes.of(truncate.delete()).lane;
      if (!lane.merges || truncations.take(lane, truncate.delete())) {
        emit(new Event.Truncate(truncate.delete().as(lane.number, NO_KEY)));
        if (lane.merges && marked.any()) {
          marked.reportAll(lane, truncations.cut(lane, Folded.NOTHING));
        }
      }
    } else if (event instanceof Event.Marker marker) {
      mark(marker);
    } else if (event instanceof Event.Settled settled) {
      settle(settled);
    } else if (event instanceof Event.Reshaped news) {
      lanes.announce(news.table(), news.feed());
    } else {
      output.collect(element);
    }
  }

  private void take(Change sent, StreamRecord<Event> element) throws Exception {
    Lanes.Inlet inlet = lanes.of(sent);
    Lane lane = inlet.lane;
    Reshaping reshaping = inlet.reshaping();
    Change change = sent;
    if (reshaping != null) {
      change = sent.as(lane.number, reshaping.of(sent.cells()));
      countDropped(lane, reshaping);
    }
    if (lane.merges) {
      apply(lane, change, null);
    } else {
      output.collect(
          element.replace(
              change.table() == lane.number ? change : change.as(lane.number, change.cells())));
    }
  }

  /** Gives a rejected change the version that it would have had. */
  private void mark(Event.Marker marker) throws Exception {
    Lanes.Inlet inlet = lanes.of(marker.change());
    Lane lane = inlet.lane;
    Reshaping reshaping = inlet.reshaping();
    byte[] cells = marker.change().cells();
    Change change =
        marker.change().as(lane.number, reshaping == null ? cells : reshaping.of(cells));
    HeldRows.appendKey(next.clear(), lane.number, change.key());
    int slot = held.find(next.array(), next.length());
    Folded row =
        truncations.cut(
            lane,
            slot >= 0 && !held.evicted(slot) ? held.get(slot) : stored.read(lane, change.key()));
    // No later record takes its clock from a marker, so the marker must not be ahead by its own.
    Change unclocked = lane.bySource ? change.unordered() : change;
    marked.add(
        lane,
        marker.note(),
        change,
        marker.ordered() ? version(lane, versions, unclocked, row) : null,
        row);
  }

  /**
   * Folds in what {@code retry} wrote, so that state has no older value to write over it. The row
   * is sent again, in case one was on its way.
   */
  private void settle(Event.Settled settled) throws Exception {
    Lane lane = lanes.find(settled.row().feed(), settled.row().form());
    Bytes version = marked.remove(settled, lane);
    LoadedRow loaded = settled.loaded();
    if (lane == null || loaded == null || (version == null && lane.bySource)) {
      return;
    }
    Map<String, @Nullable String> values = new HashMap<>(loaded.values());
    values.putAll(loaded.key());
    Change change =
        settled
            .row()
            .change(
                lane.number,
                loaded.delete(),
                NamedCells.encode(values, lane.feed.target().columns()));
    // Without its marker, its order alone places it.
    apply(
        lane,
        change,
        version != null ? version : version(lane, new Versions(-1), change, Folded.NOTHING));
    emit(new Event.Tally(0, 0, 0, false, Map.of(), List.of(), 1));
  }

  /** With a null version, the change gets its own. */
  private void apply(Lane lane, Change change, @Nullable Bytes version) throws IOException {
    next.clear();
    HeldRows.appendKey(next, lane.number, change.key());
    int slot = held.find(next.array(), next.length());
    boolean isHeld = slot >= 0 && !held.evicted(slot);
    Folded before =
        isHeld ? held.get(slot) : truncations.cut(lane, stored.read(lane, change.key()));
    int from = next.length();
    Fold.Effect effect =
        fold(
            lane,
            change,
            before,
            version != null ? version : version(lane, versions, change, before));
    Origin origin = effect == Fold.Effect.LATEST ? change.origin() : before.origin();
    boolean delete = before.delete() || fold.deleted();
    Folded after = new Folded(next.toArray(), from, origin, delete, fold.notWon(before.stale()));

    recent.makeRoomFor(held);
    // Held rows get a little more than the budget to grow into.
    if (isHeld && held.bytes() < budget + budget / 20) {
      held.set(slot, after);
    } else if (slot < 0 && held.bytes() < budget && !stored.anySpilled()) {
      held.add(after);
    } else {
      if (isHeld) {
        held.evict(slot);
      }
      stored.spill(lane, change.key(), after);
    }
    revisions.add(lane, change, before, after);
  }

  /** Leaves the row as it is after the change in {@link #next}. */
  private Fold.Effect fold(Lane lane, Change change, Folded before, Bytes version) {
    boolean arrived = change.file() == Change.BY_ARRIVAL;
    boolean removes = change.removes(lane.feed);
    return lane.byLogPosition
        ? fold.applyLogged(
            before.bytes(),
            before.from(),
            version,
            removes,
            removes ? lane.keepSnapshot(fold, before, change.cells()) : change.cells(),
            arrived,
            next)
        : fold.apply(before.bytes(), before.from(), version, removes, change.cells(), next);
  }

  private Bytes version(Lane lane, Versions from, Change change, Folded before) {
    if (lane.byLogPosition) {
      return from.ofLogged(change, before.bytes(), before.from());
    }
    return lane.bySource && change.file() == Change.BY_ARRIVAL
        ? keyChanges.version(change, before)
        : from.of(change);
  }

  private void doubt(Change change, Origin other) {
    warnings.doubt(lanes.of(change).lane.feed.id(), change.origin(), other);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
    // A bounded run declines every savepoint, and keeps its rows until the end.
    if (stored.remembers()) {
      sendAll();
    }
  }

  @Override
  public void endInput() throws Exception {
    sendAll();
  }

  private void sendAll() throws Exception {
    if (!sentBefore) {
      sentBefore = true;
      plan.feeds().forEach(feed -> warnings.checkLabels(feed, layouts));
    }
    if (!dropped.isEmpty()) {
      Map<String, Event.TableTally> tables = new HashMap<>();
      dropped.forEach((id, values) -> tables.put(id, Event.TableTally.ofLostColumn(id, values)));
      emit(new Event.Tally(0, 0, 0, false, tables, List.of()));
      dropped.clear();
    }
    revisions.closeWindow();
    truncations.resendNewer(held);
    boolean keyed = stored.remembers() || marked.any();
    stored.takeHeld(
        held, slot -> send(held.table(slot), keyed ? held.key(slot) : NO_KEY, held.get(slot)));
    held = new HeldRows();
    stored.takeSpilled(this::send);
    truncations.passCheckpoint();
  }

  private void send(int table, byte[] key, Folded folded) {
    Folded row = truncations.anyFresh() ? truncations.cut(lanes.get(table), folded) : folded;
    if (marked.any()) {
      marked.report(lanes.get(table), key, row);
    }
    byte[] cells = fold.cells(row.bytes(), row.from());
    if (cells.length == 0) {
      // A truncate has left nothing of it, not even its key.
      return;
    }
    BitSet stale = row.delete() ? null : row.stale();
    emit(new Event.Row(table, key, row.delete(), row.live(), row.origin(), cells, stale));
  }

  private void emit(Event event) {
    output.collect(new StreamRecord<>(event));
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    union.update(layouts, floors, versions.arrivals(), revisions.sequence());
  }
}
