package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One part of the {@link Traffic}: seeded changes to some tables, and what they must come to. */
interface Changes {
  /** A Kafka message. Those with equal keys stay in order. */
  record Message(String key, String value) {
    /** Debezium's, for a row that is gone or that is now as given. */
    static Message of(String table, long id, boolean delete, String row) {
      return of(table, id, delete, row, 1);
    }

    /** The same at a position in the log. */
    static Message of(String table, long id, boolean delete, String row, long lsn) {
      String[] name = table.split("\\.", 2);
      return new Message(
          "{\"id\":" + id + "}",
          "{\"op\":\"%s\",\"source\":{\"schema\":\"%s\",\"table\":\"%s\",\"lsn\":%d},\"%s\":%s}"
              .formatted(
                  delete ? "d" : "c", name[0], name[1], lsn, delete ? "before" : "after", row));
    }
  }

  /** Makes what the target needs beforehand, and gives the entries of the job file. */
  String prepare(Postgres target);

  /** The next batch, with about this many changes to each table. */
  List<Message> next(int size) throws SQLException;

  /** Whatever must follow the last batch. */
  default List<Message> last() {
    return List.of();
  }

  void assertLanded(Postgres target);

  /** Names only the differences, and is quick for long lists. */
  static void assertSame(String what, List<String> actual, List<String> expected) {
    Map<String, Integer> surplus = new TreeMap<>();
    actual.forEach(row -> surplus.merge(row, 1, Integer::sum));
    expected.forEach(row -> surplus.merge(row, -1, Integer::sum));
    surplus.values().removeIf(times -> times == 0);
    assertThat(expected).as(what).isNotEmpty();
    assertThat(surplus).as("%s rows, by how often each is there too much", what).isEmpty();
  }
}
