package dev.plumline.source.jdbc;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * The offsets of a MySQL session's zone. A server seldom knows its zone by more than an
 * abbreviation, so it is asked what its clock shows, and each change is found by bisection.
 */
final class ServerClock {
  static final ServerClock UTC = new ServerClock(new TreeMap<>(Map.of(0L, 0)));

  private static final long WEEK = 7 * 86_400;

  /** Seconds east of Greenwich, by the wall clock at which each begins to hold. */
  private final NavigableMap<Long, Integer> offsets;

  private ServerClock(NavigableMap<Long, Integer> offsets) {
    this.offsets = offsets;
  }

  /** Covers the years of a TIMESTAMP, 1970 to 2038. */
  static ServerClock of(Connection connection) throws SQLException {
    NavigableMap<Long, Integer> known = new TreeMap<>();
    List<Long> wanted =
        LongStream.iterate(86_400, at -> at < Integer.MAX_VALUE, at -> at + WEEK).boxed().toList();
    while (!wanted.isEmpty()) {
      ask(connection, wanted, known);
      wanted = new ArrayList<>();
      for (Map.Entry<Long, Integer> later : known.entrySet()) {
        Map.Entry<Long, Integer> earlier = known.lowerEntry(later.getKey());
        if (earlier != null
            && !earlier.getValue().equals(later.getValue())
            && later.getKey() - earlier.getKey() > 1) {
          wanted.add((earlier.getKey() + later.getKey()) / 2);
        }
      }
    }
    NavigableMap<Long, Integer> offsets = new TreeMap<>();
    known.forEach(
        (instant, offset) -> {
          if (offsets.isEmpty() || !offsets.lastEntry().getValue().equals(offset)) {
            offsets.put(instant + offset, offset);
          }
        });
    return new ServerClock(offsets);
  }

  private static void ask(Connection connection, List<Long> instants, Map<Long, Integer> known)
      throws SQLException {
    String sql =
        instants.stream()
            .map(at -> "FROM_UNIXTIME(" + at + ")")
            .collect(joining(", ", "SELECT CONCAT_WS(',', ", ")"));
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      result.next();
      String[] clocks = result.getString(1).replace(' ', 'T').split(",", -1);
      for (int i = 0; i < clocks.length; i++) {
        long wall = LocalDateTime.parse(clocks[i]).toEpochSecond(ZoneOffset.UTC);
        known.put(instants.get(i), (int) (wall - instants.get(i)));
      }
    }
  }

  /** An hour that a clock change repeats gets the offset from after the change. */
  ZoneOffset offsetAt(LocalDateTime wall) {
    var latest = offsets.floorEntry(wall.toEpochSecond(ZoneOffset.UTC));
    return ZoneOffset.ofTotalSeconds(requireNonNullElse(latest, offsets.firstEntry()).getValue());
  }
}
