package dev.plumline.retry;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random changes meet a table that takes more of them step by step, with a {@code retry} at each
 * step. A value is its change's time, followed by one zero for each step that it must wait for. The
 * reader rejects those of {@code a} and {@code b}, and the database those of {@code c}.
 */
class RetryPropertyTest {
  private static final int KEYS = 8;
  private static final int STEPS = 3;
  private static final int FIRST_TIME = 100;
  private static final int CHANGES = 90;

  @RegisterExtension final Stepped live = new Stepped();

  private final Map<String, String[]> source = new TreeMap<>();
  private final Map<String, Integer> committedDeletes = new HashMap<>();
  private long loaded;

  private record Change(String id, int time, boolean delete, String json) {}

  @ParameterizedTest
  @CsvSource({"1, source order", "2, state lost", "3, order-by"})
  void retryNeverPutsAnOlderValueOverANewerOne(int seed, String mode) throws Exception {
    Random random = new Random(seed + 10 * Long.getLong("plumline.test.seed", 0));
    List<Change> changes = changes(random);
    if (mode.equals("order-by")) {
      Collections.shuffle(changes, random);
    }
    live.start(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(3), b varchar(3), c text CONSTRAINT short CHECK (length(c) <= 3))",
        "{name: t, delete-when: {op: D}, unknown-fields: ignore%s}"
            .formatted(mode.equals("order-by") ? ", order-by: ts" : ""));

    for (int step = 1, next = 0; step <= STEPS; step++) {
      while (next < step * CHANGES / STEPS) {
        List<Change> batch = changes.subList(next, Math.min(CHANGES, next + 1 + random.nextInt(9)));
        next += batch.size();
        live.attempt.feed(batch.stream().map(Change::json).toArray(String[]::new));
        long pending = live.stage();
        if (next >= step * CHANGES / STEPS) {
          widen(step);
          retry();
        }
        if (random.nextInt(6) == 0) {
          live.restart(true);
        } else {
          live.attempt.complete(pending);
        }
        batch.stream()
            .filter(Change::delete)
            .forEach(delete -> committedDeletes.merge(delete.id(), delete.time(), Math::max));
        if (mode.equals("state lost") && random.nextInt(4) == 0) {
          live.restart(false);
        }
      }
    }
    live.commit();
    retry();

    assertThat(live.commit().rows())
        .isEqualTo(source.values().stream().map(row -> String.join("|", row)).toList());
    assertThat(live.job.db.rows("SELECT reason FROM plumline.rejects")).isEmpty();
    assertThat(loaded).isPositive();
  }

  private List<Change> changes(Random random) {
    List<Change> changes = new ArrayList<>();
    for (int time = FIRST_TIME; time < FIRST_TIME + CHANGES; time++) {
      String id = Integer.toString(random.nextInt(KEYS));
      boolean delete = random.nextInt(7) == 0;
      StringBuilder json = new StringBuilder("{'id':" + id + ",'ts':" + time);
      if (delete) {
        source.remove(id);
        json.append(",'op':'D'");
      } else {
        String[] row = source.computeIfAbsent(id, key -> new String[] {key, null, null, null});
        int given = 1 + random.nextInt(7);
        for (int column = 0; column < 3; column++) {
          if ((given >> column & 1) == 1) {
            row[column + 1] =
                time + "0".repeat(random.nextInt(3) > 0 ? 0 : 1 + random.nextInt(STEPS));
            json.append(",'%s':'%s'".formatted("abc".charAt(column), row[column + 1]));
          }
        }
      }
      changes.add(new Change(id, time, delete, json + "}"));
    }
    return changes;
  }

  private void widen(int step) {
    live.sql(
        """
        ALTER TABLE t ALTER a TYPE varchar(%d), ALTER b TYPE varchar(%1$d); ALTER TABLE t DROP CONSTRAINT short;
        ALTER TABLE t ADD CONSTRAINT short CHECK (length(c) <= %1$d)"""
            .formatted(3 + step));
  }

  /** Each value that it changes must be newer than the one before, and than its key's deletes. */
  private void retry() throws Exception {
    Map<String, int[]> before = times();
    loaded += live.retry().tables().stream().mapToLong(RetryReport.Tally::loaded).sum();
    times()
        .forEach(
            (id, now) -> {
              int[] was = before.getOrDefault(id, new int[now.length]);
              for (int column = 0; column < now.length; column++) {
                if (now[column] != was[column]) {
                  assertThat(now[column])
                      .as("column %d of row %s", column, id)
                      .isGreaterThan(Math.max(was[column], committedDeletes.getOrDefault(id, 0)));
                }
              }
            });
  }

  /** The time of each value by its row's key, and 0 for a NULL. */
  private Map<String, int[]> times() {
    Map<String, int[]> times = new HashMap<>();
    for (String row : live.rows()) {
      String[] values = row.split("\\|", -1);
      times.put(
          values[0],
          Arrays.stream(values, 1, values.length)
              .mapToInt(value -> value.equals("null") ? 0 : Integer.parseInt(value, 0, 3, 10))
              .toArray());
    }
    return times;
  }
}
