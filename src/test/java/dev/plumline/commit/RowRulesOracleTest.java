package dev.plumline.commit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Random records come in random order, commits and crashes. Each table must be what its stored rows
 * become when the records are applied one by one, in the order of their versions.
 */
class RowRulesOracleTest {
  private static final int KEYS = 60;
  private static final int VERSIONS = 12;
  private static final int COMMITS = 4;
  private static final List<String> COLUMNS = List.of("a", "b", "v", "c", "d", "w", "gone");

  @RegisterExtension final Job job = new Job();

  private final Random random = new Random(Long.getLong("plumline.test.seed", 1));
  private final Map<String, Map<Integer, Map<String, Object>>> stored = new LinkedHashMap<>();
  private final List<Said> said = new ArrayList<>();

  /** An entry's columns end with its version. One that compares gets whole rows. */
  private record Entry(String table, List<String> columns, OnDelete onDelete, boolean compares) {
    String topic() {
      return table + "_" + version();
    }

    String version() {
      return columns.get(2);
    }

    String yaml() {
      return "{name: %s, from: %s, columns: [id, %s], order-by: %s, delete-when: {op: D}, on-delete: %s%s%s}"
          .formatted(
              table,
              topic(),
              String.join(", ", columns),
              version(),
              onDelete.name().toLowerCase(Locale.ROOT),
              onDelete == OnDelete.MARK ? ", mark-column: gone" : "",
              compares ? ", stored-rows: compare, nulls: overwrite" : "");
    }
  }

  /** A record. That of a delete has no values. */
  private record Said(Entry entry, int key, int version, Map<String, Object> values) {
    String json() {
      String rest =
          values.isEmpty()
              ? "'op':'D','%s':%s".formatted(entry.version(), version)
              : values.entrySet().stream()
                  .map(value -> "'%s':%s".formatted(value.getKey(), value.getValue()))
                  .collect(joining(","));
      return "{'id':%s,%s}".formatted(key, rest);
    }
  }

  @Test
  void orderAndCommitsChangeNoResultOfAnyDelete() throws Exception {
    assertEndsAsSorted(entries(false));
  }

  @Test
  void compareNeverPutsAnOlderValueOverANewerOne() throws Exception {
    assertEndsAsSorted(entries(true));
  }

  private static List<Entry> entries(boolean compares) {
    List<Entry> entries = new ArrayList<>();
    for (OnDelete rule : OnDelete.values()) {
      entries.add(new Entry("t" + entries.size(), COLUMNS.subList(0, 3), rule, compares));
    }
    entries.add(new Entry("wide", COLUMNS.subList(0, 3), OnDelete.CLEAR, compares));
    entries.add(new Entry("wide", COLUMNS.subList(3, 6), OnDelete.IGNORE, compares));
    return entries;
  }

  private void assertEndsAsSorted(List<Entry> entries) throws Exception {
    entries.stream().filter(entry -> entry.version().equals("v")).forEach(this::create);
    job.define(
        Job.WATCHED + entries.stream().map(Entry::yaml).collect(joining(", ", "tables: [", "]")));
    Launch launch = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
    Attempt attempt = new Attempt(launch, null);
    try {
      for (int commit = 1; commit <= COMMITS; commit++) {
        for (Entry entry : entries) {
          for (int i = 0; i < KEYS; i++) {
            said.add(randomRecord(entry));
            attempt.reader(i % 2).feedTopic(entry.topic(), said.get(said.size() - 1).json());
          }
        }
        if (commit % 2 == 0) {
          attempt.commit(commit);
        } else {
          Attempt.Checkpoint saved = attempt.checkpoint(commit);
          attempt.close();
          attempt = new Attempt(launch, saved);
        }
        for (String table : stored.keySet()) {
          assertThat(job.db.rows("SELECT id, a, b, v, c, d, w, gone::text FROM " + table))
              .as("%s after commit %s", table, commit)
              .containsExactlyInAnyOrderElementsOf(expected(table));
        }
      }
    } finally {
      attempt.close();
    }
    assertThat(job.db.count("plumline.rejects")).isZero();
  }

  private void create(Entry entry) {
    String table = entry.table();
    Map<Integer, Map<String, Object>> rows = new HashMap<>();
    for (int key = 0; key < KEYS; key += 2) {
      Map<String, Object> row = new HashMap<>();
      COLUMNS.subList(0, 6).forEach(column -> row.put(column, maybeNull(random.nextInt(VERSIONS))));
      row.put("gone", random.nextBoolean());
      if (entry.compares() && entry.onDelete() == OnDelete.REMOVE) {
        // A delete that comes after its successor's commit is older than the stored row, and so
        // leaves the columns that no record gives.
        row.keySet().retainAll(entry.columns());
      }
      rows.put(key, row);
    }
    stored.put(table, rows);
    job.db.execute(
        "CREATE TABLE %s (id int PRIMARY KEY, a int, b int, v int, c int, d int, w int, gone boolean); INSERT INTO %1$s VALUES %s"
            .formatted(table, lines(rows, ", ").collect(joining("), (", "(", ")"))));
  }

  private Integer maybeNull(int value) {
    return random.nextInt(6) == 0 ? null : value;
  }

  private Said randomRecord(Entry entry) {
    int version = random.nextInt(VERSIONS);
    Map<String, Object> values = new LinkedHashMap<>();
    if (random.nextInt(3) > 0) {
      for (String column : entry.columns()) {
        if (entry.compares()) {
          values.put(column, maybeNull(100 + said.size()));
        } else if (random.nextBoolean()) {
          values.put(column, 100 + said.size());
        }
      }
      values.put(entry.version(), version);
    }
    return new Said(entry, random.nextInt(KEYS), version, values);
  }

  private List<String> expected(String table) {
    Map<Integer, Map<String, Object>> rows = new HashMap<>();
    stored.get(table).forEach((key, row) -> rows.put(key, new HashMap<>(row)));
    said.stream()
        .filter(record -> record.entry().table().equals(table) && !isOlderThanStored(record))
        .sorted(Comparator.comparingInt(Said::version))
        .forEach(record -> apply(record, rows));
    return lines(rows, "|").toList();
  }

  private boolean isOlderThanStored(Said record) {
    Entry entry = record.entry();
    Map<String, Object> row = stored.get(entry.table()).getOrDefault(record.key(), Map.of());
    return entry.compares()
        && row.get(entry.version()) instanceof Integer version
        && version > record.version();
  }

  private static void apply(Said record, Map<Integer, Map<String, Object>> rows) {
    Entry entry = record.entry();
    Map<String, Object> row = rows.get(record.key());
    if (!record.values().isEmpty()) {
      row = rows.computeIfAbsent(record.key(), key -> new HashMap<>());
      row.putAll(record.values());
      if (entry.onDelete() == OnDelete.MARK) {
        row.put("gone", false);
      }
    } else if (row != null) {
      switch (entry.onDelete()) {
        case REMOVE -> rows.remove(record.key());
        case MARK -> row.put("gone", true);
        case CLEAR -> row.keySet().removeAll(entry.columns());
        case IGNORE -> {}
      }
    }
  }

  private static Stream<String> lines(Map<Integer, Map<String, Object>> rows, String between) {
    return rows.entrySet().stream()
        .map(
            row ->
                COLUMNS.stream()
                    .map(column -> between + row.getValue().get(column))
                    .collect(joining("", row.getKey().toString(), "")));
  }
}
