package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingInt;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.change.Event.Change;
import dev.plumline.change.Origin;
import dev.plumline.testing.CellText;
import dev.plumline.value.Bytes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotsTest {
  private static final int COLUMNS = 4;
  private static final int NO_POSITION = -1;
  private static final Set<Integer> ALL = Set.of(0, 1, 2, 3);

  private enum Kind {
    CHANGE,
    DELETE,
    SNAPSHOT
  }

  /** Column 0 is the key. Every value that a step gives is its line. */
  private record Step(int line, Kind kind, int position, Set<Integer> columns) {
    boolean beats(Step change) {
      return (position == NO_POSITION || position >= change.position) && line > change.line;
    }
  }

  /**
   * The model: for each column, the latest snapshot row meets the change that is last in the log.
   */
  private static Map<Integer, String> expected(List<Step> steps) {
    Map<Integer, String> row = new HashMap<>();
    for (int column : ALL) {
      List<Step> givers =
          steps.stream()
              .filter(step -> step.kind == Kind.DELETE || step.columns.contains(column))
              .toList();
      Optional<Step> change =
          givers.stream()
              .filter(step -> step.kind != Kind.SNAPSHOT)
              .max(comparingInt(Step::position).thenComparingInt(Step::line));
      givers.stream()
          .filter(step -> step.kind == Kind.SNAPSHOT)
          .max(comparingInt(Step::line))
          .filter(snapshot -> change.isEmpty() || snapshot.beats(change.get()))
          .or(() -> change)
          .filter(winner -> winner.kind != Kind.DELETE)
          .ifPresent(winner -> row.put(column, Integer.toString(winner.line)));
    }
    return row.containsKey(0) ? row : Map.of();
  }

  private static List<Step> steps(Random random, boolean wholeSnapshots) {
    List<Step> steps = new ArrayList<>();
    for (int line = 0, count = 1 + random.nextInt(9); line < count; line++) {
      Kind kind =
          List.of(Kind.CHANGE, Kind.CHANGE, Kind.DELETE, Kind.SNAPSHOT, Kind.SNAPSHOT)
              .get(random.nextInt(5));
      boolean whole = kind == Kind.SNAPSHOT && wholeSnapshots;
      steps.add(
          new Step(
              100 * line,
              kind,
              kind == Kind.SNAPSHOT && random.nextBoolean()
                  ? NO_POSITION
                  : 1 + 40 * random.nextInt(6),
              IntStream.range(0, COLUMNS)
                  .filter(c -> c == 0 || whole || (kind != Kind.DELETE && random.nextBoolean()))
                  .boxed()
                  .collect(Collectors.toSet())));
    }
    return steps;
  }

  @Property(seed = "31", tries = 5000)
  void filesGiveTheModelsRowInAnyOrderOfDeliveryAndAnyCommits(@ForAll long seed) {
    Random random = new Random(seed);
    List<Step> steps = steps(random, false);
    List<Step> delivered = new ArrayList<>(steps);
    delivered.add(steps.get(random.nextInt(steps.size())));
    Collections.shuffle(delivered, random);

    assertThat(table(delivered, 1, random)).isEqualTo(expected(steps));
  }

  @Property(seed = "32", tries = 5000)
  void kafkaGivesTheModelsRowWithAnyCommits(@ForAll long seed) {
    Random random = new Random(seed);
    List<Step> steps = steps(random, true);

    assertThat(table(steps, Change.BY_ARRIVAL, random)).isEqualTo(expected(steps));
  }

  @Test
  void replayedOlderChangeDoesNotUndoASnapshotRow() {
    List<Step> steps =
        List.of(
            new Step(1, Kind.CHANGE, 100, ALL),
            new Step(2, Kind.SNAPSHOT, 200, ALL),
            new Step(3, Kind.DELETE, 50, Set.of(0)));

    assertThat(table(steps, Change.BY_ARRIVAL, new Random(1)).values())
        .hasSize(4)
        .containsOnly("2");
  }

  @ParameterizedTest
  @CsvSource({
    "CHANGE, 99, old",
    "CHANGE, 100, 7",
    "SNAPSHOT, 99, old",
    "SNAPSHOT, 100, 7",
    "SNAPSHOT, -1, 7"
  })
  void rowOfFormat1OrdersAgainstNewRecords(Kind kind, int position, String winner) {
    // A layer of 11 bytes of version: the position 100, and arrival 5. Its one cell is "old".
    byte[] stored =
        HexFormat.of().parseHex("16" + "02012c010331303000" + "0105" + "05" + "00046f6c64");
    Fold fold = new Fold(COLUMNS);

    byte[] row =
        apply(fold, new Versions(5), stored, new Step(7, kind, position, ALL), Change.BY_ARRIVAL);

    assertThat(CellText.of(new Cells(COLUMNS).over(fold.cells(row, 0)), 0)).isEqualTo(winner);
  }

  @Test
  void kafkaForgetsASnapshotRowThatHasLost() {
    Fold fold = new Fold(COLUMNS);
    Versions versions = new Versions(0);
    byte[] row = new byte[0];
    for (Kind kind : List.of(Kind.SNAPSHOT, Kind.CHANGE)) {
      row = apply(fold, versions, row, new Step(1, kind, 7, ALL), Change.BY_ARRIVAL);
      assertThat(Snapshots.areIn(row, 0)).isEqualTo(kind == Kind.SNAPSHOT);
    }
  }

  /** The table's row, which commits at random points write as the merge does. */
  private static Map<Integer, String> table(List<Step> steps, long file, Random random) {
    Fold fold = new Fold(COLUMNS);
    Versions versions = new Versions(0);
    Map<Integer, String> table = new HashMap<>();
    byte[] row = new byte[0];
    BitSet stale = null;
    boolean delete = false;
    for (int i = 0; i < steps.size(); i++) {
      row = apply(fold, versions, row, steps.get(i), file);
      stale = fold.notWon(stale);
      delete |= fold.deleted();
      if (i == steps.size() - 1 || random.nextBoolean()) {
        if (delete) {
          table.clear();
        }
        boolean missing = table.isEmpty();
        Cells cells = new Cells(COLUMNS).over(fold.cells(row, 0));
        for (int column : ALL) {
          if (Fold.live(row, 0)
              && !cells.absent(column)
              && (missing || stale == null || !stale.get(column))) {
            table.put(column, CellText.of(cells, column));
          }
        }
        delete = false;
        stale = new BitSet();
        stale.set(0, COLUMNS);
      }
    }
    return table;
  }

  /** Each step is a change, a snapshot row or a tombstone, by its letter, with its position. */
  @ParameterizedTest
  @CsvSource({
    "c50 t, false",
    "s50 t, false",
    "c20 s50 t, false",
    "t c9, true",
    "c50 t c40, false",
    "c50 t c60, true",
    "c50 t c50, true",
    "c50 t s-1, true",
    "c50 t s40, false"
  })
  void tombstoneDeletesWhatCameBeforeItAndYieldsToWhatIsLater(String steps, boolean live) {
    Fold fold = new Fold(COLUMNS);
    Versions versions = new Versions(0);
    byte[] row = {};
    for (String word : steps.split(" ", -1)) {
      Step step =
          word.equals("t")
              ? new Step(1, Kind.DELETE, NO_POSITION, Set.of(0))
              : new Step(
                  1,
                  word.startsWith("s") ? Kind.SNAPSHOT : Kind.CHANGE,
                  Integer.parseInt(word.substring(1)),
                  ALL);
      row = apply(fold, versions, row, step, Change.BY_ARRIVAL);
    }
    assertThat(Fold.live(row, 0)).isEqualTo(live);
  }

  private static byte[] apply(Fold fold, Versions versions, byte[] row, Step step, long file) {
    Bytes order = new Bytes();
    if (step.kind == Kind.SNAPSHOT || step.position == NO_POSITION) {
      order.append(Change.SNAPSHOT);
    }
    if (step.position != NO_POSITION) {
      String digits = Integer.toString(step.position);
      order.appendSortable(300).appendSortable(digits.length()).append(digits).appendSortable(0);
    }
    Bytes cells = new Bytes();
    byte[] value = Integer.toString(step.line).getBytes(UTF_8);
    step.columns.forEach(column -> Cells.append(cells, column, value, 0, value.length));
    boolean delete = step.kind == Kind.DELETE;
    Change change =
        new Change(
            0,
            0,
            delete,
            value,
            order.toArray(),
            file,
            new Origin("in:", step.line),
            1,
            cells.toArray(),
            0);
    Bytes out = new Bytes();
    fold.applyLogged(
        row,
        0,
        versions.ofLogged(change, row, 0),
        delete,
        change.cells(),
        file == Change.BY_ARRIVAL,
        out);
    return out.toArray();
  }
}
