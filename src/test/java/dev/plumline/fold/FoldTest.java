package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.testing.CellText;
import dev.plumline.value.Bytes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FoldTest {
  private static final int COLUMNS = 5;

  private final Fold fold = new Fold(COLUMNS);

  /** Column 0 is the key. An empty value stands for NULL. */
  private record Step(long version, boolean delete, Map<Integer, String> values) {}

  @Property(seed = "20", tries = 2000)
  void anyOrderAndRepetitionEqualsApplyingInOrder(@ForAll long seed) {
    Random random = new Random(seed);
    List<Step> steps = new ArrayList<>();
    for (int version = 0, count = 1 + random.nextInt(12); version < count; version++) {
      boolean delete = random.nextInt(5) == 0;
      Map<Integer, String> values = new HashMap<>(Map.of(0, "key"));
      IntStream.range(1, COLUMNS)
          .filter(column -> !delete && random.nextInt(3) == 0)
          .forEach(column -> values.put(column, "v".repeat(random.nextInt(200))));
      steps.add(new Step(100L * version, delete, values));
    }
    Map<Integer, String> expected = new HashMap<>();
    for (Step step : steps) {
      if (step.delete()) {
        expected.clear();
      }
      expected.putAll(step.values());
    }
    List<Step> arriving = new ArrayList<>(steps);
    random
        .ints(random.nextInt(6), 0, steps.size())
        .forEach(again -> arriving.add(steps.get(again)));
    Collections.shuffle(arriving, random);

    byte[] row = applyAll(arriving);

    assertThat(Fold.live(row, 0)).isEqualTo(!steps.get(steps.size() - 1).delete());
    assertThat(values(row)).isEqualTo(expected);
    assertThat(row).isEqualTo(applyAll(steps));
  }

  @Test
  void changeWinsOnlyTheColumnsThatNothingNewerGave() {
    byte[] row = applyAll(List.of(new Step(5, false, Map.of(0, "key", 1, "a", 2, "b"))));
    BitSet all = new BitSet();
    all.set(0, COLUMNS);

    apply(row, new Step(6, false, Map.of(0, "key", 1, "a")), new Bytes());
    assertThat(fold.notWon(all).stream()).containsExactly(2);

    apply(row, new Step(4, false, Map.of(0, "key", 2, "late", 3, "fills")), new Bytes());
    assertThat(fold.notWon(all).stream()).containsExactly(0, 1, 2);

    apply(row, new Step(7, false, Map.of(0, "key", 1, "x", 2, "y")), new Bytes());
    assertThat(fold.notWon(all)).isNull();
  }

  @Test
  void lateInsertDoesNotReviveDeletedRow() {
    byte[] deleted = applyAll(List.of(new Step(9, true, Map.of(0, "key"))));
    Bytes out = new Bytes();

    assertThat(apply(deleted, new Step(5, false, Map.of(0, "key", 1, "late")), out))
        .isEqualTo(Fold.Effect.NONE);
    assertThat(Fold.live(out.toArray(), 0)).isFalse();
  }

  private byte[] applyAll(List<Step> steps) {
    byte[] row = new byte[0];
    for (Step step : steps) {
      Bytes out = new Bytes();
      apply(row, step, out);
      row = out.toArray();
    }
    return row;
  }

  private Fold.Effect apply(byte[] row, Step step, Bytes out) {
    Bytes cells = new Bytes();
    step.values()
        .forEach(
            (column, value) -> {
              if (value.isEmpty()) {
                Cells.appendNull(cells, column);
              } else {
                Cells.append(cells, column, value.getBytes(UTF_8), 0, value.length());
              }
            });
    return fold.apply(
        row, 0, new Bytes().appendSortable(step.version()), step.delete(), cells.toArray(), out);
  }

  private Map<Integer, String> values(byte[] row) {
    Cells cells = new Cells(COLUMNS).over(fold.cells(row, 0));
    return IntStream.range(0, COLUMNS)
        .filter(column -> !cells.absent(column))
        .boxed()
        .collect(
            Collectors.toMap(
                column -> column,
                column -> Objects.requireNonNullElse(CellText.of(cells, column), "")));
  }
}
