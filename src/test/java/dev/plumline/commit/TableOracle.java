package dev.plumline.commit;

import static java.util.stream.Collectors.joining;

import dev.plumline.testing.Oracle.Made;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the manual says becomes of a table and its parent, commit by commit, when someone corrects
 * rows in it, a CHECK refuses others, and a foreign key makes them wait.
 */
final class TableOracle {
  static final int PARENTS = 12;
  static final String TABLES =
      """
      CREATE TABLE parent (p int PRIMARY KEY);
      CREATE TABLE t (id int PRIMARY KEY, a int, b int CHECK (b % 4 <> 0), c int REFERENCES parent, v bigint)""";

  final Set<Integer> parents = new HashSet<>();
  long rejects;

  private final boolean foreignKeys;
  private final Map<Integer, List<Made>> history = new HashMap<>();
  private final Map<Integer, Map<String, Number>> table = new HashMap<>();
  private final Map<Integer, Due> due = new HashMap<>();
  private final Set<Integer> refused = new HashSet<>();
  private final Set<Integer> leavingParents = new HashSet<>();
  private final Set<Integer> arrivingParents = new HashSet<>();

  /** What has not reached a key's row yet. */
  private static final class Due {
    final Set<String> won = new HashSet<>();
    boolean delete;
  }

  TableOracle(boolean foreignKeys) {
    this.foreignKeys = foreignKeys;
  }

  void correct(int id, int value) {
    table.getOrDefault(id, new HashMap<>()).put("a", value);
  }

  void changeParent(int id, boolean delete) {
    if (delete) {
      leavingParents.add(id);
      arrivingParents.remove(id);
    } else {
      leavingParents.remove(id);
      arrivingParents.add(id);
    }
  }

  void change(Made change) {
    List<Made> changes = history.computeIfAbsent(change.id(), id -> new ArrayList<>());
    int place = (int) changes.stream().filter(other -> other.version() <= change.version()).count();
    changes.add(place, change);
    Due row = due.computeIfAbsent(change.id(), id -> new Due());
    List<Made> newer = changes.subList(place + 1, changes.size());
    if (newer.stream().anyMatch(Made::delete)) {
      return;
    }
    Set<String> taken = givers(newer).keySet();
    givers(List.of(change)).keySet().stream()
        .filter(column -> !taken.contains(column))
        .forEach(row.won::add);
    row.delete |= change.delete();
  }

  /** The change that gives each column its value. Empty if the key is deleted. */
  private static Map<String, Made> givers(List<Made> changes) {
    Map<String, Made> givers = new HashMap<>();
    for (Made change : changes) {
      if (change.delete()) {
        givers.clear();
      } else {
        givers.put("v", change);
        change.values().keySet().forEach(column -> givers.put(column, change));
      }
    }
    return givers;
  }

  void commit() {
    parents.addAll(arrivingParents);
    arrivingParents.clear();
    due.entrySet().removeIf(row -> write(row.getKey(), row.getValue()));
    leavingParents.removeIf(
        id -> {
          boolean free =
              !foreignKeys || table.values().stream().noneMatch(row -> id.equals(row.get("c")));
          if (free) {
            parents.remove(id);
          }
          return free;
        });
  }

  /** False if the row waits. */
  private boolean write(int id, Due change) {
    if (change.delete) {
      table.remove(id);
    }
    Map<String, Made> givers = givers(history.get(id));
    if (refused.remove(id)) {
      change.won.addAll(givers.keySet());
    }
    Map<String, Number> row = new HashMap<>(table.getOrDefault(id, Map.of()));
    givers.forEach(
        (column, giver) -> {
          if (change.won.contains(column) || !table.containsKey(id)) {
            row.put(
                column, column.equals("v") ? giver.version() : (Number) giver.values().get(column));
          }
        });
    if (row.getOrDefault("b", 1).intValue() % 4 == 0) {
      rejects++;
      refused.add(id);
    } else if (foreignKeys && row.containsKey("c") && !parents.contains(row.get("c").intValue())) {
      return false;
    } else if (!givers.isEmpty()) {
      table.put(id, row);
    }
    return true;
  }

  long waiting() {
    return (long) due.size() + leavingParents.size();
  }

  List<String> rows() {
    return table.entrySet().stream()
        .map(
            row ->
                Stream.of("a", "b", "c", "v")
                    .map(column -> String.valueOf(row.getValue().get(column)))
                    .collect(joining("|", row.getKey() + "|", "")))
        .toList();
  }
}
