package dev.plumline.db;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * What {@code SET LOCAL} has put in force in a transaction. Greenplum takes each one to every
 * segment, so none is sent twice.
 */
record LocalSettings(Map<String, String> values) {
  static final LocalSettings NONE = new LocalSettings(Map.of());

  /** Sends those that differ, and gives what is in force then. */
  LocalSettings set(Session session, Map<String, String> wanted) throws SQLException {
    String statements =
        wanted.entrySet().stream()
            .filter(setting -> !setting.getValue().equals(values.get(setting.getKey())))
            .map(
                setting ->
                    "SET LOCAL " + setting.getKey() + " = " + Sql.literal(setting.getValue()))
            .collect(joining("; "));
    if (statements.isEmpty()) {
      return this;
    }
    session.execute(statements);
    Map<String, String> now = new HashMap<>(values);
    now.putAll(wanted);
    return new LocalSettings(now);
  }
}
